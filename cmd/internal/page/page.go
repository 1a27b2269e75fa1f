// Package page serves the review page: static files, a sign-in, and behind that sign-in the page's
// own views of tickets and the HTTP API's handlers for reviewers.
package page

import (
	"io"
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/cmd/internal/httpapi"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// maxBodyBytes bounds a sign-in and a search.
const maxBodyBytes = 8 << 10

type page struct {
	gw        *gateway.Gateway
	listenURL string
	origins   *http.CrossOriginProtection
	links     links
}

// handler answers a request, or returns the problem to answer with.
type handler func(http.ResponseWriter, *http.Request) error

// Mount adds the page at "/", what it calls under "/ui/", and the API's routes for signing in. listenURL
// is where the HTTP listener is, for links that are asked for over the Unix socket.
func Mount(mux *http.ServeMux, gw *gateway.Gateway, listenURL string) {
	p := &page{gw: gw, listenURL: listenURL, origins: http.NewCrossOriginProtection()}
	mux.Handle(access.SignIn.Route(), answering(p.createLink))
	mux.Handle(access.BeginSignIn.Route(), answering(p.beginSSO))
	mux.Handle(access.FinishSignIn.Route(), answering(p.finishSSO))
	for pattern, handle := range map[string]handler{
		"GET /{$}":                 serveAsset,
		"GET /ui/assets/{name...}": serveAsset,
		"POST /ui/session":         p.signIn,
		"DELETE /ui/session":       p.signOut,
		"GET /ui/oidc":             p.describeSSO,
		"POST /ui/oidc/begin":      p.beginSSO,
		"GET " + callbackPath:      callback,
		"GET /ui/feed":             p.signedIn(p.feed),
		"GET /ui/ticket":           p.signedIn(p.ticket),
		"POST /ui/history":         p.signedIn(p.history),
		"GET /ui/agent-session":    p.signedIn(p.session),
		"GET /ui/grants":           p.signedIn(p.grants),
		"GET /ui/timeline":         p.signedIn(p.timeline),
	} {
		mux.Handle(pattern, answering(p.guarded(handle)))
	}

	v1 := http.StripPrefix("/ui", httpapi.API(gw, func(r *http.Request) (gateway.Caller, error) { return reviewer(r), nil }))
	signedInAPI := answering(p.guarded(p.signedIn(func(w http.ResponseWriter, r *http.Request) error {
		v1.ServeHTTP(w, r)
		return nil
	})))
	for _, op := range access.Operations() {
		if method, path, _ := strings.Cut(op.Route(), " "); op.OnPage() {
			mux.Handle(method+" /ui"+path, signedInAPI)
		}
	}
}

func answering(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if err := handle(w, r); err != nil {
			httpio.WriteProblem(w, err)
		}
	})
}

func readJSON(w http.ResponseWriter, r *http.Request, into any, ifTooLong string) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return api.Errorf(http.StatusRequestEntityTooLarge, "%s", ifTooLong)
	}
	return decode.JSON(body, into)
}

func writeJSON(w http.ResponseWriter, value any) error {
	return httpio.WriteJSON(w, http.StatusOK, "application/json", value)
}

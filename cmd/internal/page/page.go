// Package page serves the review page: static files, a sign-in, and the HTTP API's own handlers
// for reviewers behind that sign-in.
package page

import (
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/cmd/internal/httpapi"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

type page struct {
	gw        *gateway.Gateway
	listenURL string
	origins   *http.CrossOriginProtection
	links     *passes[gateway.Caller]
	signIns   *passes[*signIn]
}

// handler answers a request, or returns the problem to answer with.
type handler func(http.ResponseWriter, *http.Request) error

// Mount adds the page at "/", what it calls under "/ui/", and POST /v1/logins. listenURL is where
// the HTTP listener is, for links that are asked for over the Unix socket.
func Mount(mux *http.ServeMux, gw *gateway.Gateway, listenURL string) {
	p := &page{
		gw: gw, listenURL: listenURL, origins: http.NewCrossOriginProtection(),
		links: newPasses[gateway.Caller](linkLife), signIns: newPasses[*signIn](signInLife),
	}
	mux.Handle(access.SignIn.Route(), answering(p.createLink))
	for pattern, handle := range map[string]handler{
		"GET /{$}":              serveAsset,
		"GET /ui/assets/{name}": serveAsset,
		"POST /ui/session":      p.signIn,
		"DELETE /ui/session":    p.signOut,
		"GET /ui/active-lanes":  p.signedIn(p.activeLanes),
		"GET /ui/timeline":      p.signedIn(p.timeline),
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

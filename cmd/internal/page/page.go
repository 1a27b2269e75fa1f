// Package page serves the review page: static files, a sign-in, and the HTTP API's own handlers
// for reviewers behind that sign-in.
package page

import (
	"net/http"

	"github.com/inturn-gateway/inturn/cmd/internal/httpapi"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// borrowed are the routes of the HTTP API that the page uses. Tokens, secrets and exports are not
// among them, so a sign-in cannot be turned into anything that outlasts it.
var borrowed = map[string][]string{
	http.MethodGet: {"status", "actions", "cards", "lanes", "sessions", "activity", "changes", "tickets/{ref}"},
	http.MethodPost: {
		"tickets/{ref}/{verb}", "lanes/{lane}/{verb}", "sessions/{id}/revoke", "pause", "resume",
	},
}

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
	mux.Handle("POST /v1/logins", answering(p.createLink))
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
	borrow := answering(p.guarded(p.signedIn(func(w http.ResponseWriter, r *http.Request) error {
		v1.ServeHTTP(w, r)
		return nil
	})))
	for method, paths := range borrowed {
		for _, path := range paths {
			mux.Handle(method+" /ui/v1/"+path, borrow)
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

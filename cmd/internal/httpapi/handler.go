// Package httpapi serves the JSON API under /v1/, and its OpenAPI document.
package httpapi

import (
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// unrouted is the pattern that catches what no route of the API matches.
const unrouted = "/"

type server struct {
	gw       *gateway.Gateway
	identify func(*http.Request) (gateway.Caller, error)
	uploads  *httpio.Uploads
	mux      *http.ServeMux
	others   *http.ServeMux
}

// New returns the API's handler. others has the rest of what the listener serves, such as the review page.
func New(gw *gateway.Gateway, uploads *httpio.Uploads, version string, others *http.ServeMux) http.Handler {
	s := &server{gw: gw, uploads: uploads, others: others, identify: func(r *http.Request) (gateway.Caller, error) { return httpio.Identify(gw, r) }}
	s.mount(s.routes(version))
	return s.mux
}

// API returns the API's handler for callers who are identified in another way than by a token.
func API(gw *gateway.Gateway, identify func(*http.Request) (gateway.Caller, error)) http.Handler {
	s := &server{gw: gw, uploads: new(httpio.Uploads), others: http.NewServeMux(), identify: identify}
	s.mount(s.routes(""))
	return s.mux
}

func (s *server) mount(routes map[access.Operation]route) {
	s.mux = http.NewServeMux()
	for name, route := range routes {
		if route.handle == nil {
			continue
		}
		s.mux.HandleFunc(name.Route(), func(w http.ResponseWriter, r *http.Request) {
			if err := route.handle(w, r); err != nil {
				httpio.WriteProblem(w, err)
			}
		})
	}
	s.mux.HandleFunc(unrouted, s.serveOther)
}

// serveOther takes the place of a mux's own 404 and 405, which are plain text.
func (s *server) serveOther(w http.ResponseWriter, r *http.Request) {
	if s.serves(r) {
		s.others.ServeHTTP(w, r)
		return
	}
	var allowed []string
	probe := *r
	for _, probe.Method = range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if s.serves(&probe) {
			allowed = append(allowed, probe.Method)
		}
	}
	if allowed == nil { // perhaps an SDK whose base URL lacks /t/TARGET
		problem := api.Errorf(http.StatusNotFound, "there is nothing at %.200q; /openapi.json lists the routes", r.URL.Path)
		_ = httpio.WriteJSON(w, problem.Status, httpio.ProblemType, httpio.AsSDKError(problem)) // strings and a number always encode
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	httpio.WriteProblem(w, api.Errorf(http.StatusMethodNotAllowed, "%.200q does not take %.20s; use %s", r.URL.Path, r.Method, strings.Join(allowed, " or ")))
}

func (s *server) serves(r *http.Request) bool {
	_, own := s.mux.Handler(r)
	_, other := s.others.Handler(r)
	return own != unrouted || other != ""
}

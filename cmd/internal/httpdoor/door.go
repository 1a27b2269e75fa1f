// Package httpdoor is the gateway's HTTP API, with the pass-through at /t/ for curl and SDKs.
package httpdoor

import (
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// unrouted is the pattern that catches what no route of the API matches.
const unrouted = "/"

// Door is the http.Handler of a gateway.
type Door struct {
	gw       *gateway.Gateway
	identify func(*http.Request) (gateway.Caller, error)
	mux      *http.ServeMux
	others   *http.ServeMux
	uploads  Uploads
}

// New returns the door. others has the rest of what the listener serves, such as the review page.
func New(gw *gateway.Gateway, version string, others *http.ServeMux) *Door {
	d := &Door{gw: gw, others: others, identify: func(r *http.Request) (gateway.Caller, error) { return Identify(gw, r) }}
	d.mount(d.allRoutes(version))
	return d
}

// API returns the routes under /v1/ alone, for callers who prove themselves in another way.
func API(gw *gateway.Gateway, identify func(*http.Request) (gateway.Caller, error)) http.Handler {
	d := &Door{gw: gw, others: http.NewServeMux(), identify: identify}
	d.mount(d.apiRoutes())
	return d.mux
}

func (d *Door) mount(routes []route) {
	d.mux = http.NewServeMux()
	for _, route := range routes {
		d.mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := route.handle(w, r); err != nil {
				WriteProblem(w, err)
			}
		})
	}
	d.mux.HandleFunc(unrouted, d.serveOther)
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, done := gateway.Answering(r.Context())
	defer done()
	r = r.WithContext(ctx)

	// A mux would redirect an unclean path, and routing has to judge the one that was written.
	if prefix, passed := passPrefix(r); passed {
		d.pass(w, r, prefix)
		return
	}
	d.mux.ServeHTTP(w, r)
}

// passPrefix returns the name by which a request asks for the pass-through, if it does.
func passPrefix(r *http.Request) (_ string, passed bool) {
	for _, prefix := range passPrefixes {
		if strings.HasPrefix(r.RequestURI, prefix) {
			return prefix, true
		}
	}
	return "", false
}

// serveOther takes the place of a mux's own 404 and 405, which are plain text.
func (d *Door) serveOther(w http.ResponseWriter, r *http.Request) {
	if d.serves(r) {
		d.others.ServeHTTP(w, r)
		return
	}
	var allowed []string
	probe := *r
	for _, probe.Method = range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if d.serves(&probe) {
			allowed = append(allowed, probe.Method)
		}
	}
	if allowed == nil { // perhaps an SDK whose base URL lacks /t/TARGET
		problem := api.Errorf(http.StatusNotFound, "there is nothing at %.200q; /openapi.json lists the routes", r.URL.Path)
		writeProblem(w, problem.Status, asStockError(problem))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	WriteProblem(w, api.Errorf(http.StatusMethodNotAllowed, "%.200q does not take %.20s; use %s", r.URL.Path, r.Method, strings.Join(allowed, " or ")))
}

func (d *Door) serves(r *http.Request) bool {
	_, own := d.mux.Handler(r)
	_, other := d.others.Handler(r)
	return own != unrouted || other != ""
}

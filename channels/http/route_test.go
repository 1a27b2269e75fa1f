package http

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
)

// The documentation promises net/http's patterns, so ServeMux is the oracle: for which patterns
// conflict, and for which one wins.
func TestPatternsAgreeWithServeMux(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	path := func(segment func(i int) string) (path string) {
		for i := range random.IntN(3) {
			path += "/" + segment(i)
		}
		return path
	}
	for range 500 {
		mux, target := http.NewServeMux(), &Target{}
		for range 4 {
			text := pick("", "GET ", "HEAD ", "POST ") +
				path(func(i int) string { return pick("a", "b", fmt.Sprintf("{p%d}", i)) }) + pick("/a", "/{last}", "/", "/{$}", "/{rest...}")
			p, err := parsePattern(text)
			if err != nil {
				t.Fatal(err)
			}
			p.Text, p.Action, p.rules = text, &channels.Action{}, &rules{}
			if rival := target.table.Add(p); (rival == nil) != registers(mux, text) {
				t.Fatalf("%s after %v: rival is %v, and ServeMux disagrees", text, texts(target), rival)
			}
		}
		for range 10 {
			req := httptest.NewRequest(pick("GET", "HEAD", "POST"), path(func(int) string { return pick("a", "b", "c") })+pick("/", "/a", "/c"), nil)
			answer := httptest.NewRecorder()
			mux.ServeHTTP(answer, req)
			match, err := (&parsedCall{Call: events.Call{Method: req.Method, Path: req.URL.Path}, target: target}).Match(true)
			got := match.Pattern
			// ServeMux redirects /tree to /tree/, and inturn refuses a path that is one slash from a pattern.
			redirected := answer.Header().Get("Location") != ""
			if want := answer.Header().Get("Pattern"); err == nil && !redirected && got != want {
				t.Fatalf("%s %s among %v: got %q, want %q", req.Method, req.URL, texts(target), got, want)
			}
		}
	}
}

func registers(mux *http.ServeMux, text string) (ok bool) {
	defer func() { ok = recover() == nil }()
	mux.HandleFunc(text, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Pattern", text) })
	return true
}

func texts(t *Target) (all []string) {
	for _, r := range t.table.Routes {
		all = append(all, r.Text)
	}
	return all
}

package config

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
			p, err := parsePathPattern(text)
			if err != nil {
				t.Fatal(err)
			}
			if rival := target.add(&route{p, &Action{}}); (rival == nil) != registers(mux, text) {
				t.Fatalf("%s after %v: rival is %v, and ServeMux disagrees", text, texts(target), rival)
			}
		}
		for range 10 {
			req := httptest.NewRequest(pick("GET", "HEAD", "POST"), path(func(int) string { return pick("a", "b", "c") })+pick("/", "/a", "/c"), nil)
			answer := httptest.NewRecorder()
			mux.ServeHTTP(answer, req)
			plan, err := target.matchRequest(new(callOf(req)), wishes{read: true})
			got := ""
			if plan.matched() {
				got = plan.route.text
			}
			// ServeMux redirects /tree to /tree/, and inturn refuses a path that is one slash from a pattern.
			redirected := answer.Header().Get("Location") != ""
			if want := answer.Header().Get("Pattern"); err == nil && !redirected && got != want {
				t.Fatalf("%s %s among %v: got %q, want %q", req.Method, req.URL, texts(target), got, want)
			}
		}
	}
}

func callOf(req *http.Request) events.Call {
	return events.Call{Method: req.Method, Path: req.URL.Path}
}

func registers(mux *http.ServeMux, text string) (ok bool) {
	defer func() { ok = recover() == nil }()
	mux.HandleFunc(text, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Pattern", text) })
	return true
}

func texts(t *Target) (all []string) {
	for _, r := range t.routes {
		all = append(all, r.text)
	}
	return all
}

// What matching takes for a command's words must be what a shell passes to the program.
func TestLiteralWordsAgreeWithTheShell(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", " ", "'", `"`, `\`, "$", "*", "~", "=", "#", "!", "{", "}", "]", ",", "é", "\t", "\n", "%", "-", "^"}
	var script strings.Builder
	var want []string
	for range 4000 {
		var text string
		for range random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		if back, ok := literalWords(ShellLine([]string{"x", text})); !strings.Contains(text, "\\\n") && (!ok || back[1].text != text) {
			t.Fatalf("%q does not survive quoting: %v", text, back)
		}
		command := `printf '%s\0' x ` + text
		words, ok := literalWords(command)
		if !ok || strings.HasSuffix(command, `\`) { // a last backslash would join the script's next line
			continue
		}
		script.WriteString(command + "\n")
		for _, w := range words[2:] {
			want = append(want, w.text)
		}
	}
	shell := exec.CommandContext(t.Context(), "sh")
	shell.Dir, shell.Stdin = home(t, map[string]string{"a file for globs": ""}), strings.NewReader(script.String())
	output, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); !slices.Equal(got, want) {
		t.Errorf("the shell saw other words:\n%s", cmp.Diff(want, got))
	}
}

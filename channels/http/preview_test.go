package http_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	ct "github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// resource answers a GET with its content, and echoes the body of anything else.
type resource struct {
	*ct.Fixture
	mu       sync.Mutex
	status   int
	content  string
	etag     string
	requests []string
	last     http.Header
}

func newResource(t *testing.T, keys, content string) *resource {
	r := &resource{content: content}
	url := ct.Serving(t, func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests, r.last = append(r.requests, req.Method+" "+req.RequestURI), req.Header
		w.Header().Set("ETag", r.etag)
		if w.WriteHeader(cmp.Or(r.status, http.StatusOK)); req.Method == http.MethodGet {
			fmt.Fprint(w, r.content)
		} else {
			_, _ = io.Copy(w, req.Body)
		}
	})
	r.Fixture = ct.New(t, fmt.Sprintf("url: %q, credential: {bearer: {vault: token}}", url), "actions:",
		`  edit: {target: t, match: ["PUT /docs/{id...}", "POST /docs/{id...}", "PATCH /docs/{id...}", "DELETE /docs/{id...}"], `+keys+"}",
		`  reset: {target: t, match: "GET /docs/{id}/reset"}`)
	return r
}

func (r *resource) set(status int, content, etag string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status, r.content, r.etag = status, content, etag
}

func (r *resource) seen() ([]string, http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := r.requests
	r.requests = nil
	return requests, r.last
}

func write(method, path, body string) api.Request {
	return api.Request{Method: method, Path: path, Body: body, Headers: map[string]string{"Content-Type": "application/json"}}
}

// changedLines returns the lines that a difference adds and removes.
func changedLines(diff string) string {
	lines := slices.DeleteFunc(strings.Split(diff, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+++") || strings.HasPrefix(line, "---")
	})
	return strings.Join(lines, "|")
}

func TestAPreviewSetsTheRequestAgainstTheResource(t *testing.T) {
	r := newResource(t, `preview: {get: "/docs/{id}", ignore: [meta.seen], format: yaml}`, `{"n": 12345678901234567890, "on": true, "meta": {"seen": 1}}`)
	for want, request := range map[string]api.Request{
		`-"n": 12345678901234567890|-"on": true|+"n": 2`:       write("PUT", "/docs/7", `{"n": 2}`),
		`-"on": true|+title: x`:                                write("PATCH", "/docs/7", `{"on": null, "title": "x"}`),
		`-"n": 12345678901234567890|-"on": true`:               write("DELETE", "/docs/7", ""),
		`-"n": 12345678901234567890|+meta:|+  plan: a|+"n": 5`: {Method: "POST", Path: "/docs/7", Form: map[string]string{"n": "5", "on": "true", "meta[plan]": "a"}},
	} {
		p := r.Preview(request)
		ct.WantEqual(t, request.Method, changedLines(p.Diff), want)
		if requests, header := r.seen(); !slices.Equal(requests, []string{"GET /docs/7"}) || header.Get("Inturn-Ticket") != "" || p.Basis != events.FromRequest {
			t.Errorf("%s: the target saw %q with %v, and the basis is %q", request.Method, requests, header, p.Basis)
		}
	}
	r.set(http.StatusNotFound, "no such document", "")
	if p := r.Preview(write("PUT", "/docs/7", `{"a": 1}`)); !p.Absent || p.Error != "" || p.State == "" || changedLines(p.Diff) != "+a: 1" {
		t.Errorf("a new resource gave %+v", p)
	}
	r.set(http.StatusBadGateway, "down, with "+ct.Token, "")
	if p := r.Preview(write("PUT", "/docs/7", `{}`)); p.State != "" || !strings.Contains(p.Error, "502") || strings.Contains(p.Error, ct.Token) {
		t.Errorf("a failed read gave %+v", p)
	}
}

func TestADryRunCannotBeMadeToWrite(t *testing.T) {
	r := newResource(t, `preview: {get: "/docs/{id}", dry_run: {query: {dryRun: All}, only: {id: ["7", "7/reset"]}}}`, `{}`)
	unusual := write("PUT", "/docs/7", `{}`)
	unusual.Headers["X-Dry-Run"] = "false"
	for _, c := range []struct {
		request api.Request
		want    []string
	}{
		{write("PATCH", "/docs/7?a=1", `{}`), []string{"GET /docs/7", "PATCH /docs/7?dryRun=All&a=1"}},
		{write("POST", "/docs/7?dryRun=&DRYRUN=no&dry_run[]=0&dry%52un=x", `{}`), []string{"GET /docs/7", "POST /docs/7?dryRun=All"}},
		{write("PUT", "/docs/7?a=1;dryRun=no", `{}`), []string{"GET /docs/7"}},
		{write("PUT", "/docs/7", `{"dryrun": false}`), []string{"GET /docs/7"}},
		{write("DELETE", "/docs/7", `{}`), []string{"GET /docs/7"}},
		{write("PUT", "/docs/8", `{}`), []string{"GET /docs/8"}},
		{unusual, []string{"GET /docs/7"}},
		{write("PUT", "/docs/7/reset", `{}`), nil}, // its read would be a write
	} {
		p := r.Preview(c.request)
		requests, header := r.seen()
		ct.WantEqual(t, c.request.Method+" "+c.request.Path, requests, c.want)
		if (p.Basis == events.FromDryRun) != (len(c.want) == 2) || header.Get("X-Dry-Run") != "" {
			t.Errorf("%s %s has the basis %q and the headers %v", c.request.Method, c.request.Path, p.Basis, header)
		}
	}
}

func TestOnlyADifferenceOutsideIgnoreStopsTheSend(t *testing.T) {
	r := newResource(t, `preview: {get: "/docs/{id}", ignore: [items.seen, "notes.a\\.b"], hide: [data], if_match: true}`, "")
	r.set(0, `{"items": [{"id": 1, "seen": 1}], "data": {"key": "first-secret"}}`, `"v1"`)
	ticket, probes := r.Probed(write("PATCH", "/docs/7", `{"data": {"key": "second-secret"}, "copy": "first-secret"}`))
	approved := probes.Preview.Take(ticket)
	ct.WantEqual(t, "the difference", changedLines(approved.Diff), `+  "copy": "(hidden)",|-    "key": "(hidden)"|+    "key": "(hidden, changed)"`)
	ct.WantEqual(t, "the card's precondition", approved.Precondition, "If-Match")

	r.set(0, `{"data":{"key":"first-secret"},"notes":{"a.b":1},"items":[{"seen":2,"id":1}]}`, `"v2"`)
	var changed *events.Preview
	if ticket.Precondition, changed = probes.Preview.Reread(ticket, approved); changed != nil {
		t.Fatalf("ignored fields gave %+v", changed)
	}
	r.Attempt(ticket.Dispatch)
	_, header := r.seen()
	ct.WantEqual(t, "If-Match", header.Get("If-Match"), `"v2"`)

	r.set(0, `{"items": [{"id": 1}], "data": {"key": "third-secret"}}`, `"v3"`)
	if _, changed = probes.Preview.Reread(ticket, approved); changed == nil || strings.Contains(fmt.Sprint(approved, changed), "third-secret") {
		t.Errorf("a hidden change gave %+v", changed)
	}
}

func TestALongResourceIsCutAndStillComparedWhole(t *testing.T) {
	long := strings.Repeat("a line\n", 40_000)
	r := newResource(t, `preview: {get: "{request.path}"}`, long+"old\n")
	ticket, probes := r.Probed(write("PUT", "/docs/7", long+"new\n"))
	approved := probes.Preview.Take(ticket)
	if !approved.Truncated || len(approved.Before) >= len(long) || changedLines(approved.Diff) != "-old|+new" {
		t.Errorf("got %d bytes before, and the difference %q", len(approved.Before), approved.Diff)
	}
	r.set(0, long+"other\n", "")
	if _, changed := probes.Preview.Reread(ticket, approved); changed == nil {
		t.Error("a change past the cut went unnoticed")
	}
}

func TestACheckReadsItsVerdictFromTheAnswer(t *testing.T) {
	r := newResource(t, `check: {get: "/refunds?ticket={ref}&for={json.to}", applied: "answer.status == 200 && size(answer.json.data) > 0"}`, "")
	for _, c := range []struct {
		status  int
		content string
		want    events.Outcome
	}{
		{200, `{"data": [1]}`, events.Succeeded}, {200, `{"data": []}`, events.Failed}, {404, "none", events.Failed},
		{200, "<html>", events.Unknown}, {500, `{"data": [1]}`, events.Unknown},
	} {
		r.set(c.status, c.content, "")
		f := r.Finding(write("POST", "/docs/7", `{"to": "a&b=c"}`))
		if requests, _ := r.seen(); f.Outcome != c.want || !f.NamesTicket || requests[0] != "GET /refunds?ticket=t%3A42&for=a%26b%3Dc" {
			t.Errorf("%d %s gave %q with %+v, after %q", c.status, c.content, f.Outcome, f.Check, requests)
		}
	}
}

func TestAPreviewOrCheckThatCannotWorkIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		`preview: {ignore: [a]}`:                                            "give the path",
		`preview: {get: "http://elsewhere/{id}"}`:                           "stays on the target",
		`preview: {get: "/docs/{name}"}`:                                    "unknown field {name}",
		`preview: {get: /a, dry_run: {query: {dryRun: ""}}}`:                "dry_run.query",
		`preview: {get: /a, dry_run: {query: {a: b}, only: {group: apps}}}`: "unknown parameter",
		`preview: {get: /a, ignore: ["items[0]"]}`:                          "not the path of a field",
		`preview: {get: /a}, read: true`:                                    "for writes",
		`check: {get: /a, applied: "true"}`:                                 "proves nothing",
	} {
		_, err := config.Parse("inturn.yaml", []byte(`{targets: {t: {url: "http://127.0.0.1:1"}}, actions: {a: {target: t, match: "PUT /docs/{id}", `+keys+`}}}`))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func BenchmarkPreviewOfAnAwkwardBody(b *testing.B) {
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&lines, i*7919%100_003)
	}
	url := ct.Serving(b, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(lines.String(), "1", "2"))
	})
	f := ct.New(b, fmt.Sprintf("url: %q", url), `actions: {plain: {target: t, match: PUT /plain, preview: {get: /plain, format: yaml}},
		hiding: {target: t, match: PUT /hiding, preview: {get: /hiding, hide: ["*"]}}}`)
	for name, request := range map[string]api.Request{
		"lines":     write("PUT", "/plain", lines.String()),
		"items":     write("PUT", "/plain", "["+strings.Repeat("0,", 50_000)+"0]"),
		"nested":    write("PUT", "/plain", strings.Repeat(`{"a":`, 330)+"0"+strings.Repeat("}", 330)),
		"long name": write("PUT", "/hiding", `{"`+strings.Repeat("n", 400_000)+`": [`+strings.Repeat("0,", 200_000)+"0]}"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f.Preview(request)
			}
		})
	}
}

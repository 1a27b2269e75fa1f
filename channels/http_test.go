package channels

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestRequestArrivesAsApproved(t *testing.T) {
	web := startHTTP(t)
	f := newFixture(t, "url: "+web.URL+"/v1, credential: {bearer: {vault: token}}, headers: {Api-Version: '2'}",
		"actions: {w: {target: t, match: POST /write, ticket_field: ticket, idempotency_header: Idempotency-Key}}")
	d := f.write()
	d.Attempt, d.Call.Path, d.Call.Body = 2, "/wr%69te|?b=1&a=%2f", []byte(`{ "z": 1.10, "a":9007199254740993 }`)
	wantSent(t, f.send(d), events.Succeeded, "")

	got := web.Arrivals()[0]
	wantEqual(t, "path", got.Path, "/v1/wr%69te|?b=1&a=%2f")
	wantEqual(t, "body", string(got.Body), `{ "z": 1.10, "a":9007199254740993,"ticket":42 }`)
	wantEqual(t, "headers", got.Header, http.Header{
		"Api-Version": {"2"}, "Authorization": {"Bearer " + token}, "Content-Length": {"47"},
		"Content-Type": {"application/json"}, "Idempotency-Key": {"00000000000000000000000007"},
		"Inturn-Attempt": {"2"}, "Inturn-Lane": {"t"}, "Inturn-Ticket": {"42"}, "User-Agent": {"inturn"},
	})
}

func TestWithTicket(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:             `{"n\"":7}`,
		" {\r\n}\n":      " {\"n\\\"\":7\r\n}\n",
		`{"a":{}}`:       `{"a":{},"n\"":7}`,
		`{"a":"{" }`:     `{"a":"{","n\"":7 }`,
		`{"é":"\u00e9"}`: `{"é":"\u00e9","n\"":7}`,
	} {
		wantEqual(t, body, string(must(withTicket([]byte(body), `n"`, 7))), want)
	}
}

func TestStatusGivesOutcome(t *testing.T) {
	elsewhere := startHTTP(t)
	for _, c := range []struct {
		status     int
		retryAfter string
		want       events.Outcome
	}{
		{200, "", events.Succeeded}, {202, "", events.Succeeded}, {201, "", events.Succeeded},
		{400, "", events.Failed}, {429, "", events.Failed}, {307, "", events.Failed}, {308, "", events.Failed},
		{501, "", events.Failed},
		{207, "", events.Unknown}, {303, "", events.Unknown}, {408, "", events.Unknown}, {460, "", events.Unknown},
		{499, "", events.Unknown}, {503, "5", events.Unknown},
		{301, "", events.Unknown}, {302, "", events.Unknown}, {500, "5", events.Unknown},
		{503, "", events.Unknown}, {504, "", events.Unknown},
		{502, "", events.Failed}, {409, "", events.Succeeded}, {423, "", events.Unknown}, // overridden
	} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			header := http.Header{"Location": {elsewhere.URL}, "Retry-After": {c.retryAfter}}
			web := answering(t, target.Answer{Status: c.status, Header: header, Body: []byte("\x00\xff\xfe\x80")})
			f := newFixture(t, "url: "+web.URL+", outcomes: {502: failed, 409: succeeded, 423: unknown}")
			e := f.send(f.write())
			wantSent(t, e, c.want, "")
			wantEqual(t, "status", e.Result.Status, c.status)
			wantEqual(t, "body", string(e.Result.Body), "\x00\xff\xfe\x80")
			wantEqual(t, "arrivals", len(web.Arrivals()), 1)
		})
	}
	wantEqual(t, "connections made by following redirects", elsewhere.Connections(), 0)
}

// On a kept connection http.Transport would silently send both of these again.
func TestLostAnswerIsUnknownAndSentOnce(t *testing.T) {
	for _, method := range []string{"GET", "POST"} {
		web := startHTTP(t)
		f := newFixture(t, "url: "+web.URL+", idempotency_header: Idempotency-Key")
		d := f.route(api.Request{Method: method, Path: "/x"})
		wantSent(t, f.send(d), events.Succeeded, "")
		web.LoseAnswer(target.Any)
		wantSent(t, f.send(d), events.Unknown, "connection was lost before the answer was complete: the target closed it")
		wantEqual(t, "arrivals", len(web.Arrivals()), 2)
	}
}

func TestSilentTargetIsUnknownAtTheTimeout(t *testing.T) {
	web := startHTTP(t)
	web.Hold(target.Any)
	f := newFixture(t, "url: "+web.URL+", timeout: 500ms")
	wantSent(t, f.send(f.write()), events.Unknown, "timeout of 500ms")
}

func TestUnsentOnProof(t *testing.T) {
	web := startHTTP(t)
	f := newFixture(t, "url: "+web.URL+", credential: {bearer: {vault: token}}")
	for detail, change := range map[string]func(*events.Call){
		"no longer has a target gone": func(c *events.Call) { c.Target = "gone" },
		"is now " + web.URL:           func(c *events.Call) { c.Destination += "/old" },
		"does not start with a slash": func(c *events.Call) { c.Path = "@other/x" },
		`"//other/x" is not`:          func(c *events.Call) { c.Path = "//other/x" },
		`"/a b" is not`:               func(c *events.Call) { c.Path = "/a b" },
		"invalid header":              func(c *events.Call) { c.Headers = map[string]string{"X": "a\r\nb"} },
		"one JSON object":             func(c *events.Call) { c.TicketField, c.Body = "n", []byte("[]") },
	} {
		d := f.write()
		change(d.Call)
		wantUnsent(t, f.send(d), detail)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantUnsent(t, f.Send(ended, f.write()), "cancel")
	wantEqual(t, "arrivals", len(web.Arrivals()), 0)

	f = newFixture(t, "url: "+web.URL)
	web.Close()
	wantUnsent(t, f.send(f.write()), "connection refused")
}

func TestCookiesAndHopHeadersAreDropped(t *testing.T) {
	web := answering(t, target.Answer{Header: http.Header{
		"Set-Cookie": {"s=1"}, "Keep-Alive": {"timeout=5"}, "Connection": {"x-hop"}, "X-Hop": {"1"},
		"Link": {"<a>", "<b>"}, "X-Latin": {"caf\xe9"}, "Date": nil,
	}})
	f := newFixture(t, "url: "+web.URL)
	wantEqual(t, "headers", f.send(f.write()).Result.Headers,
		map[string]string{"Content-Length": "0", "Link": "<a>, <b>", "X-Latin": "caf\uFFFD"})
}

func TestWriteSucceedsOnlyOnceItsAnswerHasEnded(t *testing.T) {
	text := strings.Repeat("x", 1024)
	for name, c := range map[string]struct {
		handler      http.HandlerFunc
		body, detail string
		truncated    bool
	}{
		"at the limit": {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }, text, "", false},
		"one past it":  {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text, "y") }, text, "", true},
		"broken off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "part")
		}, "part", "connection was lost", true},
		"endless": {func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				fmt.Fprint(w, text)
			}
		}, text, "timeout of 500ms", true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "timeout: 500ms, url: "+serving(t, c.handler), "limits: {result_bytes: 1024}")
			e := f.send(f.route(api.Request{Method: "POST", Path: "/x"}))
			if c.detail == "" {
				wantSent(t, e, events.Succeeded, "")
			} else {
				wantSent(t, e, events.Unknown, c.detail)
			}
			wantEqual(t, "body", string(e.Result.Body), c.body)
			wantEqual(t, "truncated", e.Result.Truncated, c.truncated)
			_, hasLength := e.Result.Headers["Content-Length"]
			wantEqual(t, "has Content-Length", hasLength, !c.truncated)
		})
	}
}

func TestSwitchOfProtocolsIsUnknown(t *testing.T) {
	f := newFixture(t, "url: "+serving(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n")
	}))
	wantSent(t, f.send(f.write()), events.Unknown, "101")
}

func TestMutationWithErrorsNeverSucceeds(t *testing.T) {
	web := startHTTP(t)
	f := newFixture(t, "url: "+web.URL+", outcomes: {200: succeeded}", "limits: {result_bytes: 1024}",
		"actions: {m: {target: t, match: POST /graphql, graphql: mutation}}")
	d := f.route(api.Request{Method: "POST", Path: "/graphql", JSON: []byte(`{"query":"mutation { a }"}`)})
	const errs = `"errors":[{"message":"Cannot query field \"a\" on type \"Mutation\"."}]`
	for body, want := range map[string]events.Outcome{
		`{"data":{"a":{"errors":[1]}}}`:                             events.Succeeded,
		"\ufeff" + `{"data":{},"errors":[ ]}`:                       events.Succeeded,
		`[{"data":{}},{"data":{},"errors":null}]`:                   events.Succeeded,
		`{` + errs + `}`:                                            events.Failed,
		`{"\u0065rrors":"no"}`:                                      events.Unknown,
		`{}`:                                                        events.Unknown,
		`{"data":null}`:                                             events.Unknown,
		`[{` + errs + `},{` + errs + `}]`:                           events.Failed,
		`{"data":{"a":1,"b":null},` + errs + `}`:                    events.Unknown,
		`{"data":null,` + errs + `}`:                                events.Unknown,
		`[{"data":{}},{` + errs + `}]`:                              events.Unknown,
		`{` + errs + `,"errors":null}`:                              events.Unknown,
		`{"data":"` + strings.Repeat("x", 2000) + `",` + errs + `}`: events.Unknown,
		`<html>`: events.Unknown,
		`null`:   events.Unknown,
		``:       events.Unknown,
	} {
		web.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: []byte(body)} })
		wantEqual(t, body, f.send(d).Outcome, want)
	}
}

func BenchmarkSendHTTP(b *testing.B) {
	url := serving(b, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true}`) })
	f := newFixture(b, "url: "+url+", credential: {bearer: {vault: token}}")
	d := f.write()
	b.ReportAllocs()
	for b.Loop() {
		if e := f.send(d); e.Outcome != events.Succeeded {
			b.Fatal(e.Detail)
		}
	}
}

package http_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestRequestArrivesAsApproved(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL+"/v1, credential: {bearer: {vault: token}}, headers: {Api-Version: '2'}",
		"actions: {w: {target: t, match: POST /write, ticket_field: ticket, idempotency_header: Idempotency-Key}}")
	d := f.Write()
	d.Attempt, d.Call.Path, d.Call.Body = 2, "/wr%69te|?b=1&a=%2f", []byte(`{ "z": 1.10, "a":9007199254740993 }`)
	channeltest.WantSent(t, f.Attempt(d), events.Succeeded, "")

	got := web.Arrivals()[0]
	channeltest.WantEqual(t, "path", got.Path, "/v1/wr%69te|?b=1&a=%2f")
	channeltest.WantEqual(t, "body", string(got.Body), `{ "z": 1.10, "a":9007199254740993,"ticket":42 }`)
	channeltest.WantEqual(t, "headers", got.Header, http.Header{
		"Api-Version": {"2"}, "Authorization": {"Bearer " + channeltest.Token}, "Content-Length": {"47"},
		"Content-Type": {"application/json"}, "Idempotency-Key": {"00000000000000000000000007"},
		"Inturn-Attempt": {"2"}, "Inturn-Lane": {"t"}, "Inturn-Ticket": {"42"}, "User-Agent": {"inturn"},
	})
}

func TestStatusGivesOutcome(t *testing.T) {
	elsewhere := channeltest.StartHTTP(t)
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
			web := channeltest.Answering(t, target.Answer{Status: c.status, Header: header, Body: []byte("\x00\xff\xfe\x80")})
			f := channeltest.New(t, "url: "+web.URL+", outcomes: {502: failed, 409: succeeded, 423: unknown}")
			e := f.Attempt(f.Write())
			channeltest.WantSent(t, e, c.want, "")
			channeltest.WantEqual(t, "status", e.Result.Status, c.status)
			channeltest.WantEqual(t, "body", string(e.Result.Body), "\x00\xff\xfe\x80")
			channeltest.WantEqual(t, "arrivals", len(web.Arrivals()), 1)
		})
	}
	channeltest.WantEqual(t, "connections made by following redirects", elsewhere.Connections(), 0)
}

// On a kept connection http.Transport would silently send both of these again.
func TestLostAnswerIsUnknownAndSentOnce(t *testing.T) {
	for _, method := range []string{"GET", "POST"} {
		web := channeltest.StartHTTP(t)
		f := channeltest.New(t, "url: "+web.URL+", idempotency_header: Idempotency-Key")
		d := f.Route(api.Request{Method: method, Path: "/x"})
		channeltest.WantSent(t, f.Attempt(d), events.Succeeded, "")
		web.LoseAnswer(target.Any)
		channeltest.WantSent(t, f.Attempt(d), events.Unknown, "connection was lost before the answer was complete: the target closed it")
		channeltest.WantEqual(t, "arrivals", len(web.Arrivals()), 2)
	}
}

func TestSilentTargetIsUnknownAtTheTimeout(t *testing.T) {
	web := channeltest.StartHTTP(t)
	web.Hold(target.Any)
	f := channeltest.New(t, "url: "+web.URL+", timeout: 500ms")
	channeltest.WantSent(t, f.Attempt(f.Write()), events.Unknown, "timeout of 500ms")
}

func TestUnsentOnProof(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL+", credential: {bearer: {vault: token}}")
	for detail, change := range map[string]func(*events.Call){
		"no longer has a target gone": func(c *events.Call) { c.Target = "gone" },
		"is now " + web.URL:           func(c *events.Call) { c.Destination += "/old" },
		"does not start with a slash": func(c *events.Call) { c.Path = "@other/x" },
		`"//other/x" is not`:          func(c *events.Call) { c.Path = "//other/x" },
		`"/a b" is not`:               func(c *events.Call) { c.Path = "/a b" },
		"invalid header":              func(c *events.Call) { c.Headers = map[string]string{"X": "a\r\nb"} },
		"one JSON object":             func(c *events.Call) { c.TicketField, c.Body = "n", []byte("[]") },
	} {
		d := f.Write()
		change(d.Call)
		channeltest.WantUnsent(t, f.Attempt(d), detail)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	channeltest.WantUnsent(t, f.Send(ended, f.Write()), "cancel")
	channeltest.WantEqual(t, "arrivals", len(web.Arrivals()), 0)

	f = channeltest.New(t, "url: "+web.URL)
	web.Close()
	channeltest.WantUnsent(t, f.Attempt(f.Write()), "connection refused")
}

func TestCookiesAndHopHeadersAreDropped(t *testing.T) {
	web := channeltest.Answering(t, target.Answer{Header: http.Header{
		"Set-Cookie": {"s=1"}, "Keep-Alive": {"timeout=5"}, "Connection": {"x-hop"}, "X-Hop": {"1"},
		"Link": {"<a>", "<b>"}, "X-Latin": {"caf\xe9"}, "Date": nil,
	}})
	f := channeltest.New(t, "url: "+web.URL)
	channeltest.WantEqual(t, "headers", f.Attempt(f.Write()).Result.Headers,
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
			f := channeltest.New(t, "timeout: 500ms, url: "+channeltest.Serving(t, c.handler), "limits: {result_bytes: 1024}")
			e := f.Attempt(f.Route(api.Request{Method: "POST", Path: "/x"}))
			if c.detail == "" {
				channeltest.WantSent(t, e, events.Succeeded, "")
			} else {
				channeltest.WantSent(t, e, events.Unknown, c.detail)
			}
			channeltest.WantEqual(t, "body", string(e.Result.Body), c.body)
			channeltest.WantEqual(t, "truncated", e.Result.Truncated, c.truncated)
			_, hasLength := e.Result.Headers["Content-Length"]
			channeltest.WantEqual(t, "has Content-Length", hasLength, !c.truncated)
		})
	}
}

func TestSwitchOfProtocolsIsUnknown(t *testing.T) {
	f := channeltest.New(t, "url: "+channeltest.Serving(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n")
	}))
	channeltest.WantSent(t, f.Attempt(f.Write()), events.Unknown, "101")
}

func TestMutationWithErrorsNeverSucceeds(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL+", outcomes: {200: succeeded}", "limits: {result_bytes: 1024}",
		"actions: {m: {target: t, match: POST /graphql, graphql: mutation}}")
	d := f.Route(api.Request{Method: "POST", Path: "/graphql", JSON: []byte(`{"query":"mutation { a }"}`)})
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
		channeltest.WantEqual(t, body, f.Attempt(d).Outcome, want)
	}
}

func BenchmarkSendHTTP(b *testing.B) {
	url := channeltest.Serving(b, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true}`) })
	f := channeltest.New(b, "url: "+url+", credential: {bearer: {vault: token}}")
	d := f.Write()
	b.ReportAllocs()
	for b.Loop() {
		if e := f.Attempt(d); e.Outcome != events.Succeeded {
			b.Fatal(e.Detail)
		}
	}
}

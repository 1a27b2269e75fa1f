package proxy_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestTheProxyAnswersAsTheTargetDid(t *testing.T) {
	g := st.Start(t, "")
	g.Target.Handle(func(a target.Arrival) target.Answer {
		return target.Answer{Status: 422, Body: a.Body, Header: http.Header{
			"Content-Type": {"text/html"}, "Etag": {`"7"`}, "Set-Cookie": {"a=b"}, "Access-Control-Allow-Origin": {"*"},
			"Content-Security-Policy": {"script-src *"}, "Inturn-Ref": {"forged:1"},
		}}
	})
	const body = "<script>\x00\xff\xfe"
	got := g.Call(st.AgentA, "PUT /t/docs/notes/a%20b?z=%41&a=1", body, "Content-Type: text/plain", "Cookie: page=1",
		"Connection: X-Hop", "X-Hop: 1", "X-Forwarded-For: 192.0.2.1", "X-Stripe-Client-Telemetry: {}", "Upgrade: h2c",
		"Idempotency-Key: once", "Inturn-Reason: tidy up", "Inturn-Wait: 20s")
	if got.Status != 422 || got.Body != body {
		t.Fatalf("got %d %q", got.Status, got.Body)
	}
	ticket := st.OK[api.Ticket](g, st.AgentA, "GET /v1/tickets/"+got.Header.Get("Inturn-Ref"), "")
	for name, want := range map[string]string{
		"Content-Type": "text/html", "Etag": `"7"`, "Inturn-State": "failed", "Set-Cookie": "", "Access-Control-Allow-Origin": "",
		"Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'", "X-Content-Type-Options": "nosniff",
	} {
		if value := strings.Join(got.Header.Values(name), "|"); value != want {
			t.Errorf("%s: %q, want %q", name, value, want)
		}
	}
	if ticket.Key != "once" || ticket.Reason != "tidy up" {
		t.Errorf("the ticket has the key %q and the reason %q", ticket.Key, ticket.Reason)
	}
	if diff := cmp.Diff([]string{"Content-Type", "User-Agent"}, slices.Sorted(maps.Keys(ticket.Request.Headers))); diff != "" {
		t.Errorf("the call's headers (-want +got):\n%s", diff)
	}
	if arrival := g.Target.Arrivals()[0]; arrival.Path != "/api/notes/a%20b?z=%41&a=1" || string(arrival.Body) != body {
		t.Errorf("the target got %s", arrival)
	}
}

func TestTheProxyTakesTheTokenAsSDKsSendIt(t *testing.T) {
	g := st.Start(t, "")
	token := st.Token(st.AgentA)
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, value := range []string{"Bearer " + token, "token " + token, basic("anyone:" + token), basic(token + ":")} {
		if got := g.Call("", "GET /t/docs/files/a", "", "Authorization: "+value); got.Status != 200 {
			t.Errorf("%s: %d %s", value, got.Status, got.Body)
		}
	}
	for _, arrival := range g.Target.Arrivals() {
		if value := arrival.Header.Get("Authorization"); value != "" {
			t.Errorf("the target got Authorization: %s", value)
		}
	}
}

func TestTheProxyLeadsBackThroughTheGateway(t *testing.T) {
	g := st.Start(t, "")
	docs := g.Target.URL
	for _, c := range []struct{ header, given, want string }{
		{"Location", docs + "/api/files/b%2Fc?page=2#top", g.URL + "/t/docs/files/b%2Fc?page=2#top"},
		{"Location", "/api/files/b", "/t/docs/files/b"},
		{"Location", "../notes/1", "/t/docs/notes/1"},
		{"Location", "/apiary", docs + "/apiary"},
		{"Location", "https://cdn.example/api/x", "https://cdn.example/api/x"},
		{"Link", "<" + docs + `/api/files/a?page=2>; rel="next"; title="<b>", <https://cdn.example/>; rel=help`,
			"<" + g.URL + `/t/docs/files/a?page=2>; rel="next"; title="<b>", <https://cdn.example/>; rel=help`},
	} {
		g.Target.Handle(func(target.Arrival) target.Answer { return target.Answer{Header: http.Header{c.header: {c.given}}} })
		if got := g.Call(st.AgentA, "GET /t/docs/files/a", "").Header.Get(c.header); got != c.want {
			t.Errorf("%s: %s became %s, want %s", c.header, c.given, got, c.want)
		}
		if got := g.Call(st.AgentA, "GET /v1/t/docs/files/a", "").Header.Get(c.header); got != strings.Replace(c.want, "/t/", "/v1/t/", 1) {
			t.Errorf("%s: under /v1/t/, %s became %s", c.header, c.given, got)
		}
	}
}

func TestTheProxyRefusesBeforeATicket(t *testing.T) {
	g := st.Start(t, "")
	for _, c := range []struct {
		line, header string
		status       int
		detail       string
	}{
		{"POST /t/docs/write", "Accept: text/event-stream", 400, "an event stream"},
		{"POST /t/docs/exec", "Upgrade: SPDY/3.1", 400, "a protocol upgrade"},
		{"PUT /t/docs/notes/../write", "Accept: */*", 400, ""},
		{"POST /t/docs//write", "Accept: */*", 400, ""},
		{"POST /t/docs/write", "Inturn-Ticket: 1", 400, "Inturn-Ticket"},
		{"POST /t/docs/write", "Inturn-Wait: soon", 400, "Inturn-Wait"},
		{"POST /t/docs/write", "X-Name: \xff", 400, "UTF-8"},
		{"POST /t/docs/write", "Authorization: Basic ?", 401, "token"},
		{"GET /t/", "Accept: */*", 404, "/t/TARGET/PATH"},
	} {
		t.Run(c.line, func(t *testing.T) {
			st.WantProblem(t, g.Call(st.AgentA, c.line, "", "Inturn-Wait: 0s", c.header), c.status, c.detail)
		})
	}
	if tickets := st.OK[api.Tickets](g, st.AgentA, "GET /v1/tickets", "").Tickets; len(tickets) != 0 {
		t.Errorf("refused calls took %+v", tickets)
	}
}

func TestTheProxyIsNever2xxWithoutAWholeAnswer(t *testing.T) {
	g := st.Start(t, "limits: {result_bytes: 1KiB}")
	expect := func(line, wait string, status int, ref string, state api.State, detail string) {
		t.Helper()
		got := g.Call(st.AgentA, line, "{}", "Inturn-Wait: "+wait)
		if problem := st.WantProblem(t, got, status, detail); problem.Ref != ref || problem.State != state || got.Header.Get("Inturn-Ref") != ref {
			t.Errorf("%s: got %+v with Inturn-Ref %q, want %s %s", line, problem, got.Header.Get("Inturn-Ref"), ref, state)
		}
	}
	expect("POST /t/docs/write", "1ms", 504, "release:1", lanes.Pending, "still pending")
	expect("POST /t/docs/write", "1ms", 504, "release:1", lanes.Pending, "still pending")
	st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/release:1/reject", `{"reason": "use staging"}`)
	expect("POST /t/docs/write", "20s", 403, "release:1", lanes.Rejected, "use staging")

	g.Target.LoseAnswer(target.Any)
	expect("PUT /t/docs/notes/1", "20s", 502, "note-1:1", lanes.Unknown, "may have been applied")
	st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/note-1:1/resolve", `{"as": "applied", "reason": "seen there"}`)
	expect("PUT /t/docs/notes/1", "20s", 410, "note-1:1", lanes.Succeeded, "applied")

	g.Target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: make([]byte, 2048)} })
	expect("PUT /t/docs/notes/2", "20s", 502, "note-2:1", lanes.Succeeded, "cut")
	if arrivals := g.Target.Arrivals(); len(arrivals) != 2 {
		t.Errorf("want one arrival for each note:\n%s", g.Target.Log())
	}
}

func TestTheProxySaysThatARepeatWasJoined(t *testing.T) {
	g := st.Start(t, "")
	expect := func(status int, ref, joined string, headers ...string) string {
		t.Helper()
		got := g.Call(st.AgentA, "PUT /t/docs/notes/1", "{}", headers...)
		if got.Status != status || got.Header.Get("Inturn-Ref") != ref || got.Header.Get("Inturn-Joined") != joined {
			t.Fatalf("got %d %v, want %d from %s, joined %q", got.Status, got.Header, status, ref, joined)
		}
		return got.Body
	}
	g.Target.LoseAnswer(target.Any)
	expect(502, "note-1:1", "")
	if body := expect(502, "note-1:1", "true"); !strings.Contains(body, "nothing new was asked") || strings.Contains(body, "anew") {
		t.Errorf("a repeat of an unknown got %s", body)
	}
	st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/note-1:1/resolve", `{"as": "not-applied", "reason": "not there"}`)
	if body := expect(410, "note-1:1", "true"); !strings.Contains(body, "nothing new was asked") {
		t.Errorf("a repeat of a resolved ticket got %s", body)
	}
	expect(200, "note-1:2", "")
}

func TestTheProxyAdvisesARepeatThatJoins(t *testing.T) {
	g := st.Start(t, "")
	write := func(body string, headers ...string) st.Answer {
		return g.Call(st.AgentA, "POST /t/docs/write", body, append(headers, "Inturn-Wait: 0s")...)
	}
	for range 2 {
		st.WantProblem(t, write(`{"a":1}`), 504, "release:1?wait=5m, or repeat the call")
		st.WantProblem(t, write(`{"a":2}`, "Idempotency-Key: k"), 504, "release:2?wait=5m, or repeat the call")
	}
}

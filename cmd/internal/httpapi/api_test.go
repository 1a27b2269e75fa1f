package httpapi_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func TestSecondApprovedFirst(t *testing.T) {
	g := st.Start(t, "")
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", "\ufeff"+st.Write+"\r\n", "Content-Type: application/x-www-form-urlencoded")
	st.OK[api.Ticket](g, st.AgentB, "POST /v1/tickets?wait=1ms", st.Write, "Inturn-Session: night-shift")

	second := st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/release%3A2/approve", "", "User-Agent: inturn-cli/1")
	if second.WaitingFor != 1 || second.Decision.Via != "cli" || second.Session.Name != "night-shift" || len(g.Target.Arrivals()) != 0 {
		t.Errorf("the second ticket is %+v, and the target has seen:\n%s", second, g.Target.Log())
	}
	first := st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/release:1/approve", `{"reason": "fine"}`)
	if first.Decision.Via != "http" || first.Decision.Reason != "fine" {
		t.Errorf("the first decision is %+v", first.Decision)
	}
	second = st.OK[api.Ticket](g, st.AgentB, "GET /v1/tickets/release:2?wait=20s", "")
	if got := g.Target.Tickets("release"); second.State != lanes.Succeeded || !slices.Equal(got, []uint64{1, 2}) {
		t.Errorf("the second ticket is %s, and the arrivals are %v", second.State, got)
	}
	if late := st.WantProblem(t, g.Call(st.Reviewer, "POST /v1/tickets/release:1/reject", ""), 409, ""); late.State != lanes.Succeeded {
		t.Errorf("a late decision names the state %q", late.State)
	}
}

func TestRefusalsUseNoNumber(t *testing.T) {
	g := st.Start(t, "")
	for _, c := range []struct {
		who, line, body string
		status          int
		detail          string
	}{
		{"", "POST /v1/tickets", st.Write, 401, "Authorization: Bearer"},
		{"nobody", "GET /v1/cards", "", 401, "token"},
		{st.AgentA, "GET /v1/cards", "", 403, ""},
		{st.AgentA, "GET /v1/changes", "", 403, ""},
		{st.AgentA, "GET /v1/export", "", 403, ""},
		{st.Reviewer, "POST /v1/tickets", st.Write, 403, ""},
		{st.AgentA, "GET /v1/ticket", "", 404, "/openapi.json"},
		{st.Reviewer, "GET /v1/tickets/release:1/approve", "", 405, "use POST"},
		{"", "POST /metrics", "", 405, "use GET"},
		{st.AgentA, "POST /v1/tickets", `{"taget": "docs"}`, 400, `did you mean "target"?`},
		{st.AgentA, "POST /v1/tickets", "{\n'target'", 400, "line 2, column 1"},
		{st.AgentA, "POST /v1/tickets", strings.Repeat(" ", api.MaxRequestBytes+1), 413, "8 MiB"},
		{st.AgentA, "POST /v1/tickets?wait=30", st.Write, 400, "with its unit"},
		{st.AgentA, "POST /v1/tickets?wait=-1s", st.Write, 400, "negative"},
		{st.AgentA, "POST /v1/tickets?wait=1s&wait=2s", st.Write, 400, "twice"},
		{st.AgentA, "POST /v1/tickets?wai=1s", st.Write, 400, `did you mean "wait"?`},
		{st.Reviewer, "GET /v1/activity?limit=ten", "", 400, "whole number"},
		{st.Reviewer, "GET /v1/activity?lane=%zz", "", 400, "percent-encode"},
		{st.Reviewer, "POST /v1/tickets/release:1/approve", `{"ref": "release:2"}`, 400, "twice"},
		{st.Reviewer, "POST /v1/pause", `{"lane": "release"}`, 400, `unknown field "lane"`},
	} {
		t.Run(c.line, func(t *testing.T) { st.WantProblem(t, g.Call(c.who, c.line, c.body), c.status, c.detail) })
	}
	if ticket := st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets?wait=", st.Write); ticket.Ref != "release:1" {
		t.Errorf("the first good call got %s", ticket.Ref)
	}
}

func TestReviewersRoutes(t *testing.T) {
	g := st.Start(t, "")
	for range 4 {
		st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write, "Inturn-Session: one")
	}
	done := func(who, line, body string, headers ...string) {
		t.Helper()
		if got := g.Call(who, line, body, headers...); got.Status != 204 {
			t.Fatalf("%s: %d %s", line, got.Status, got.Body)
		}
	}
	paused := func() [2]bool {
		return [2]bool{st.OK[api.Status](g, st.Reviewer, "GET /v1/status", "").Paused, st.OK[api.Cards](g, st.Reviewer, "GET /v1/cards", "").Cards[0].Paused}
	}
	for _, step := range []struct {
		path string
		want [2]bool
	}{
		{"pause", [2]bool{true, true}}, {"resume", [2]bool{}},
		{"lanes/release/pause", [2]bool{false, true}}, {"lanes/release/resume", [2]bool{}},
	} {
		if done(st.Reviewer, "POST /v1/"+step.path, ""); paused() != step.want {
			t.Errorf("after %s, the gateway and the card are paused: %v", step.path, paused())
		}
	}

	page := st.OK[api.Cards](g, st.Reviewer, "GET /v1/cards?lane=release&limit=3&cursor=", "")
	rest := st.OK[api.Cards](g, st.Reviewer, "GET /v1/cards?cursor="+page.Next, "")
	if len(page.Cards) != 3 || len(rest.Cards) != 1 {
		t.Errorf("pages of %d and %d cards, want 3 and 1", len(page.Cards), len(rest.Cards))
	}
	st.OK[api.RangeResult](g, st.Reviewer, "POST /v1/lanes/release/reject", `{"from": 1, "to": 2}`)
	st.OK[api.RangeResult](g, st.Reviewer, "POST /v1/lanes/release/cancel", `{"from": 3, "to": 3}`)
	var states []api.State
	for _, ticket := range st.OK[api.Tickets](g, st.AgentA, "GET /v1/tickets", "").Tickets {
		states = append(states, ticket.State)
	}
	if diff := cmp.Diff([]api.State{lanes.Pending, lanes.Cancelled, lanes.Rejected, lanes.Rejected}, states); diff != "" {
		t.Errorf("states, newest first (-want +got):\n%s", diff)
	}

	done(st.Reviewer, "PUT /v1/secrets/docs", `{"value": "correct-horse-battery"}`)
	if secrets := st.OK[api.Secrets](g, st.Reviewer, "GET /v1/secrets", "").Secrets; len(secrets) != 1 || secrets[0].Name != "docs" {
		t.Errorf("the vault holds %+v", secrets)
	}
	done(st.Reviewer, "DELETE /v1/secrets/docs", "")

	bearer := "Authorization: bearer " + st.OK[api.Token](g, st.Reviewer, "POST /v1/tokens", `{"name": "guest", "role": "agent"}`).Token
	if status := st.OK[api.Status](g, "", "GET /v1/status", "", bearer); status.Name != "guest" {
		t.Errorf("the new token is %q", status.Name)
	}
	done(st.Reviewer, "DELETE /v1/tokens/guest", "")
	st.WantProblem(t, g.Call("", "GET /v1/status", "", bearer), 401, "")
	done(st.AgentA, "DELETE /v1/session", "", "Inturn-Session: one")

	if export := g.Call(st.Reviewer, "GET /v1/export?lane=release", ""); export.Status != 200 || !strings.Contains(export.Body, "release") {
		t.Errorf("export: %d %.200q", export.Status, export.Body)
	}
	st.WantProblem(t, g.Call(st.Reviewer, "GET /v1/export?lane=none", ""), 404, "none")
}

func TestDeliveredCardsAreShown(t *testing.T) {
	g := st.Start(t, "")
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	st.OK[api.Ticket](g, st.AgentA, "GET /v1/tickets/release:1", "")
	g.Call(st.Reviewer, "HEAD /v1/cards", "")
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	if history := g.AwaitEvent("release", 2, events.Accepted); len(history) != 2 {
		t.Fatalf("nobody has seen a card, yet the lane has %+v", history)
	}

	st.OK[api.Ticket](g, st.Reviewer, "GET /v1/tickets/release:1", "")
	g.AwaitEvent("release", 1, events.CardShown)
	st.OK[api.Cards](g, st.Reviewer, "GET /v1/cards", "")
	g.AwaitEvent("release", 2, events.CardShown)

	reviewer, err := client.New(client.Options{URL: g.URL, Token: st.Token(st.Reviewer)})
	if err != nil {
		t.Fatal(err)
	}
	feed, err := reviewer.Watch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	for change, err := range feed {
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(change.Cards, func(card api.Ticket) bool { return card.Ref == "release:3" }) {
			break
		}
	}
	g.AwaitEvent("release", 3, events.CardShown)
}

package interop

import (
	"fmt"
	"net/http"
	"testing"
)

func TestNodeAgentsArriveInTicketOrder(t *testing.T) {
	for name, program := range map[string][]string{
		"MCP on stdio": {"testdata/mcp-agent.js", "stdio"},
		"MCP on HTTP":  {"testdata/mcp-agent.js", "http"},
		"NATS":         {"testdata/nats-agent.js"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			first := start(t, node(t, w.env("agent-a", "VALUE=A"), program...))
			equal(t, "the first ticket", next[ticket](first), ticket{Ref: "release-prod:1", State: "pending"})
			second := start(t, node(t, w.env("agent-b", "VALUE=B"), program...))
			equal(t, "the second ticket", next[ticket](second).Ref, "release-prod:2")

			equal(t, "the second, approved first", w.approve("release-prod:2"), ticket{"release-prod:2", "approved", 1})
			equal(t, "arrivals before the first is decided", w.arrivals(), []arrival{})
			w.approve("release-prod:1")

			equal(t, "the first's end", next[ticket](first), ticket{Ref: "release-prod:1", State: "succeeded"})
			equal(t, "the second's end", next[ticket](second), ticket{Ref: "release-prod:2", State: "succeeded"})
			first.finish()
			second.finish()
			equal(t, "arrivals", w.arrivals(), []arrival{write("1", `{"value":"A"}`), write("2", `{"value":"B"}`)})
			equal(t, "the journal", w.journal("release-prod"), []string{
				"accepted 1", "accepted 2", "approved 2", "approved 1",
				"dispatched 1", "outcome 1", "dispatched 2", "outcome 2",
			})
		})
	}
}

func (g *gateway) journal(lane string) (lines []string) {
	g.t.Helper()
	type activity struct {
		Events []struct {
			Kind   string `json:"event"`
			Ticket int    `json:"ticket"`
		} `json:"events"`
	}
	for _, event := range call[activity](g, g.reviewer, http.MethodGet, g.URL+"/v1/activity?lane="+lane, "").Events {
		if event.Ticket != 0 && event.Kind != "card-shown" {
			lines = append(lines, fmt.Sprint(event.Kind, " ", event.Ticket))
		}
	}
	return lines
}

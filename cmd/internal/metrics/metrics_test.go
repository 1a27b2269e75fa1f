package metrics_test

import (
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestMetrics(t *testing.T) {
	g := st.Start(t, "")
	for range 3 {
		st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	}
	st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/release:2/approve", "")
	st.OK[api.Ticket](g, st.Reviewer, "POST /v1/tickets/release:3/reject", "")
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets?wait=20s", `{"action": "note", "params": {"id": "1"}}`)
	g.Target.LoseAnswer(target.Any)
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets?wait=20s", `{"action": "note", "params": {"id": "2"}}`)

	var page string
	for _, line := range []string{
		`inturn_open_tickets{state="pending"} 1`,
		`inturn_open_tickets{state="approved"} 1`,
		`inturn_open_tickets{state="dispatched"} 0`,
		`inturn_open_tickets{state="unknown"} 1`,
		`inturn_held_lanes 1`,
		`inturn_healthy 1`,
		`inturn_ticket_events_total{event="accepted"} 5`,
		`inturn_outcomes_total{outcome="succeeded"} 1`,
		`inturn_outcomes_total{outcome="failed"} 0`,
		`inturn_outcomes_total{outcome="unknown"} 1`,
		`inturn_time_to_decision_seconds_count{decision="approved"} 1`, // not the two that policy allowed
		`inturn_time_to_decision_seconds_count{decision="rejected"} 1`,
	} {
		st.Await(t, line, func() bool {
			page = g.Call("", "GET /metrics", "").Body
			return strings.Contains(page, "\n"+line+"\n")
		})
	}
	for _, name := range []string{`"release"`, "note-1", st.AgentA} {
		if strings.Contains(page, name) {
			t.Errorf("the metrics name %s", name)
		}
	}
}

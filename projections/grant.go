package projections

import (
	"fmt"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Grant shows a grant, given the ticket and the event that made it. It needs the key.
func Grant(g lanes.Grant, t *lanes.Ticket, granted *events.Event) api.Grant {
	shown := api.Grant{
		Ref: Ref(t).String(), Lane: t.Accepted.Lane, Position: g.Position, Agent: t.Caller(), Session: g.Session, By: granted.Actor, Until: g.Until,
		Covers: jobCovers(t, granted.Actor),
	}
	if policy := &t.Admission().Policy; g.Job.IsZero() {
		shown.Action, shown.Params = policy.Action, policy.Params
		shown.Covers = fmt.Sprintf("calls of the action %s with the same parameters, in one session of %s", policy.Action, t.Caller())
	}
	return shown
}

// jobCovers says what an approval of this ticket with "for" covers.
func jobCovers(t *lanes.Ticket, reviewer string) string {
	within := ""
	if t.Admission().Session != nil {
		within = " and the same session"
	}
	return fmt.Sprintf("waiting and later calls of %s in lane %s%s that %s could approve alone", t.Caller(), t.Accepted.Lane, within, reviewer)
}

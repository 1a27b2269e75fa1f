package routing

import (
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// Reasons are what a plan's lane and approval rest on.
type Reasons struct {
	Lane       string   // a sentence
	Conditions []string // each completes "because …"
	MustAsk    []string // each completes "the call …"
}

// whyLane explains a call's action and lane to its reviewer.
func (m *match) whyLane(lane string, p *events.Policy) string {
	matches := "It matches no action"
	if m.Action != nil {
		matches = "It matches " + m.Pattern + " of action " + p.Action
	}
	var turn string
	switch {
	case p.ReadClaimed && !m.Read:
		turn = " and would be a write, but the agent claims that it only reads, so it waits in no lane and may still change something"
	case p.Read:
		turn = " and is a read, so it waits in no lane"
	case m.nearest != nil:
		turn = " but resembles " + m.nearest.Pattern + " of action " + m.nearest.Action.Name + ", so it takes its turn in lane " + lane
	case m.Action != nil:
		turn = ", so it takes its turn in lane " + lane
	default:
		turn = ", so it takes its turn in its target's lane"
	}
	return matches + turn + "."
}

// explain gives the reasons in full, for the approval that the call has ended up with.
func (r *Reasons) explain(p *events.Policy) string {
	var approval string
	switch {
	case p.Approval == events.Allow:
		approval = "no approval"
	case p.Approval == events.AskSession:
		approval = "approval once for this session and these parameters"
	case p.Quorum > 1:
		approval = fmt.Sprintf("the approval of %d reviewers", p.Quorum)
	default:
		approval = "approval"
	}
	for _, reason := range r.MustAsk {
		approval += ", and " + reason
	}
	switch conditions := strings.Join(r.Conditions, ", and "); {
	case conditions == "":
	case len(r.MustAsk) > 0 || p.ReadClaimed:
		approval += ". Besides, " + conditions
	default:
		approval += ", because " + conditions
	}
	return r.Lane + " It needs " + approval + "."
}

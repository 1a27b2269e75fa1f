package routing

import (
	"fmt"

	"github.com/inturn-gateway/inturn/events"
)

// why explains a call's lane and approval to its reviewer.
func (m *match) why(lane string, p *events.Policy, mustAsk []string) string {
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
	for _, reason := range mustAsk {
		approval += ", and " + reason
	}
	return matches + turn + ". It needs " + approval + "."
}

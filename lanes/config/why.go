package config

import (
	"fmt"

	"github.com/inturn-gateway/inturn/events"
)

// why explains a plan to its reviewer.
func (m *match) why(plan *Plan, unusualHeader string) string {
	p := &plan.Policy
	matches := "It matches no action"
	if m.matched() {
		matches = "It matches " + m.route.text + " of action " + p.Action
	}
	var lane string
	switch {
	case p.ReadClaimed && !m.read:
		lane = " and would be a write, but the agent claims that it only reads, so it waits in no lane and may still change something"
	case p.Read:
		lane = " and is a read, so it waits in no lane"
	case m.beside:
		lane = " but resembles " + m.route.text + " of action " + m.route.action.Name + ", so it takes its turn in lane " + plan.Lane
	case m.matched():
		lane = ", so it takes its turn in lane " + plan.Lane
	default:
		lane = ", so it takes its turn in its target's lane"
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
	if unusualHeader != "" {
		approval += fmt.Sprintf(", and sets the header %.100s, which is not in allow_headers", unusualHeader)
	}
	if m.askField != "" {
		approval += ", and gives the field " + m.askField + ", which is in ask_fields"
	}
	return matches + lane + ". It needs " + approval + "."
}

package access

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// Sight is how much of a ticket someone may see.
type Sight int

// The degrees of sight.
const (
	Hidden  Sight = iota // not even that it exists
	Outline              // its ref, its state and who decides it
	Whole
)

// View is the part of the log that one caller may see. Whatever turns lanes, tickets or events into
// an answer takes a View, so no answer can be made without one. The zero value sees nothing.
type View struct {
	agent    string // sees its own tickets, and nothing else
	reviewer bool
	lanes    LaneLimit
	auditor  bool // sees tickets that name other reviewers
	name     string
	groups   []string
}

// Everything is the view of an auditor with no limit, and of whoever holds the key file.
func Everything() View { return View{reviewer: true, auditor: true} }

// ViewOf returns what the holder of a token may see.
func ViewOf(t *events.Token) View {
	if t.Role == events.Agent {
		return View{agent: t.Name}
	}
	v := View{reviewer: true, lanes: NewLaneLimit(t.Lanes), auditor: t.Has(events.Audit), groups: t.Groups}
	if t.CreatedBy == "" { // an admin can make a token under any free name
		v.name = t.Name
	}
	return v
}

// Sight is the rule of visibility. It judges a ticket by its lane, its agent and the reviewers that it names.
func (v View) Sight(lane, agent string, named events.Reviewers) Sight {
	switch {
	case v.agent != "" && v.agent == agent:
		return Whole
	case !v.HasLane(lane):
		return Hidden
	case v.auditor || v.isAmong(named):
		return Whole
	default:
		return Outline
	}
}

// Of is Sight for a ticket.
func (v View) Of(t *lanes.Ticket) Sight { return v.OfAccepted(t.Accepted) }

// OfAccepted is Sight for the ticket that an accepted event began.
func (v View) OfAccepted(e *events.Event) Sight {
	if e.Admission == nil { // it may name anyone
		return v.Sight(e.Lane, e.Actor, events.Reviewers{events.GroupPrefix})
	}
	return v.Sight(e.Lane, e.Actor, e.Admission.Policy.Reviewers)
}

// HasLane reports whether the view takes in a lane.
func (v View) HasLane(lane string) bool { return v.reviewer && v.lanes.Has(lane) }

// AllLanes reports whether the view takes in every lane.
func (v View) AllLanes() bool { return v.reviewer && !v.lanes.Limited() }

// Limit returns the patterns for the view's lanes, or nil if it has no limit.
func (v View) Limit() []string { return v.lanes.patterns }

// AllWhole reports whether every ticket in the view's lanes is seen whole, so that none need be looked up.
func (v View) AllWhole() bool { return v.auditor }

// MayReach reports whether a lane of this template, such as customer-{id}, could be in the view.
func (v View) MayReach(template string) bool { return v.reviewer && v.lanes.Overlaps(template) }

// MaySee reports whether some call of an action, with this lane template and these reviewers, could be seen whole.
func (v View) MaySee(template string, named events.Reviewers) bool {
	return v.MayReach(template) && (v.auditor || v.isAmong(named))
}

func (v View) isAmong(named events.Reviewers) bool { return named.Admit(v.name, v.groups) }

func (v View) equal(other View) bool {
	return v.agent == other.agent && v.reviewer == other.reviewer && v.auditor == other.auditor && v.name == other.name &&
		slices.Equal(v.groups, other.groups) && slices.Equal(v.lanes.patterns, other.lanes.patterns)
}

package projections

import (
	"cmp"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Card returns as much of a ticket as a view may see, which may be nothing. For an open ticket, l is
// its lane and stopped says whether the gateway as a whole sends nothing.
func Card(v access.View, l *lanes.Lane, t *lanes.Ticket, stopped bool) api.Ticket {
	switch v.Of(t) {
	case access.Whole:
		card := wholeCard(l, t, stopped)
		if v.HasLane(card.Lane) { // an agent's view has none
			addProbes(&card, t)
		}
		return card
	case access.Outline:
		return outline(new(wholeCard(l, t, stopped)))
	default:
		return api.Ticket{}
	}
}

// outline names what it keeps, so that a field added to cards is withheld until it is listed here.
func outline(c *api.Ticket) api.Ticket {
	withoutReason := func(a *api.Act) *api.Act {
		if a == nil {
			return nil
		}
		return &api.Act{By: a.By, Via: a.Via, At: a.At, As: a.As}
	}
	return api.Ticket{
		Ref: c.Ref, Lane: c.Lane, Ticket: c.Ticket, State: c.State, Withheld: true,
		Note:       "Its action names its reviewers, and only they see its request and its answer.",
		WaitingFor: c.WaitingFor, Behind: c.Behind, Paused: c.Paused, AcceptedAt: c.AcceptedAt, ChangedAt: c.ChangedAt, ExpiresAt: c.ExpiresAt,
		Quorum: c.Quorum, Reviewers: c.Reviewers, EndorsedBy: c.EndorsedBy, Decision: withoutReason(c.Decision), Resolution: withoutReason(c.Resolution),
	}
}

func wholeCard(l *lanes.Lane, t *lanes.Ticket, stopped bool) api.Ticket {
	accepted := t.Accepted
	card := api.Ticket{
		Ref:  api.Ref{Lane: accepted.Lane, Ticket: t.Number}.String(),
		Lane: accepted.Lane, Ticket: t.Number, Caller: t.Caller(), State: t.State,
		Reason: accepted.Reason, Read: accepted.Read, Quorum: accepted.Quorum,
		AcceptedAt: accepted.Time, ChangedAt: t.ChangedAt,
		Decision: act(t.Decision), Resolution: act(t.Resolution),
		Attempt: t.Attempt, Detail: t.Detail, Poll: t.Poll, Result: describe.ShowResult(t.Result), Erased: t.Erased,
	}
	card.Reopened = t.Reopened()
	for _, vote := range t.Votes {
		card.EndorsedBy = append(card.EndorsedBy, vote.Actor)
	}
	if t.State.Unsent() || t.State == lanes.Dispatched && t.Phase == lanes.Idle {
		card.Paused = stopped || l.Paused
	}
	if t.State.Unsent() {
		card.ExpiresAt = t.Deadline
		if t.State == lanes.Approved {
			card.WaitingFor = l.Ahead(t.Number)
		} else {
			card.Behind = l.Ahead(t.Number)
		}
	}
	if a := t.Admission(); a != nil {
		card.Digest, card.Request = t.Digest(), describe.ShowCall(&a.Call, a.Policy.Timeout)
		card.Action, card.Why, card.Reviewers = a.Policy.Action, a.Policy.Why, a.Policy.Reviewers
		card.Warning, card.Trace = a.Policy.Warning, a.Trace
		card.Session, card.Key, card.After, card.WhileConnected = a.Session, a.Key, a.After, a.WhileConnected
		if a.TwinOf != 0 {
			card.TwinOf = api.Ref{Lane: accepted.Lane, Ticket: a.TwinOf}.String()
		}
		if t.State == lanes.Pending && !accepted.Read {
			card.ForCovers = jobCovers(t, "you")
		}
		if t.State == lanes.Pending && !accepted.Scope.IsZero() {
			card.Offer = &api.Offer{Params: a.Policy.Params, For: a.Policy.GrantFor}
		}
	}
	if card.Note = note(&card, l, t); t.Erased {
		card.Note = erasedNote(t)
	}
	return card
}

// Weight estimates the bytes that a ticket takes, in memory or on a page.
func Weight(t *lanes.Ticket) int {
	weight := OpenWeight(t)
	if r := t.Result; r != nil {
		weight += r.Size()
	}
	return weight
}

// OpenWeight is what an open ticket takes of its agent's quota.
func OpenWeight(t *lanes.Ticket) int { return EventWeight(t.Accepted) + ProbeWeight(t) }

// EventWeight estimates the bytes that an event takes.
func EventWeight(e *events.Event) int {
	weight := 256 + len(e.Reason)
	if a := e.Admission; a != nil {
		weight += 768 + a.Call.Size()
	}
	return weight
}

func act(e *events.Event) *api.Act {
	if e == nil {
		return nil
	}
	shown := &api.Act{By: cmp.Or(e.Actor, e.Via), Via: e.Via, Reason: e.Reason, At: e.Time, Grant: e.Link, As: e.Resolution}
	if e.GrantTicket != 0 {
		shown.GrantRef = api.Ref{Lane: e.Lane, Ticket: e.GrantTicket}.String()
	}
	return shown
}

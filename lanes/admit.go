package lanes

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Admit gives a call the next ticket, and approves it at once if policy or a grant allows it.
type Admit struct {
	By        Actor
	Reason    string
	Admission *events.Admission
	Request   events.Pseudonym // for the call's fingerprint
	Scope     events.Pseudonym // zero unless a grant could cover the call
	Floor     uint64           // the control lane's
}

func (c Admit) decide(d *decision) error {
	number, policy := d.NextTicket(c.Floor), &c.Admission.Policy
	e := d.emit(events.Accepted, number, c.By, c.Reason)
	if c.Floor > d.LastTicket {
		e.LastTicket = c.Floor
	}
	e.Admission, e.Request, e.Scope = c.Admission, c.Request, c.Scope
	e.Read, e.Idempotent = policy.Read, c.Admission.Call.IdempotencyHeader != ""
	if policy.Approval == events.Allow {
		d.approve(e, Actor{Via: ViaPolicy}, "")
		return nil
	}
	e.Quorum = max(policy.Quorum, 1)
	covers := func(g Grant) bool { return g.Scope == c.Scope && d.now.Before(g.Until) }
	if i := slices.IndexFunc(d.Grants, covers); i >= 0 {
		d.approve(e, Actor{Via: ViaGrant}, "").Link = d.Grants[i].Position
	}
	return nil
}

func (d *decision) approve(accepted *events.Event, by Actor, reason string) *events.Event {
	e := d.emit(events.Approved, accepted.Ticket, by, reason)
	e.Request, e.WaitingFor = accepted.Request, d.Ahead(accepted.Ticket)
	return e
}

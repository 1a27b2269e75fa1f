package lanes

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Admit gives a call the next ticket, and approves it at once if policy or a grant allows it.
type Admit struct {
	By        Actor
	Reason    string
	Admission *events.Admission
	Request   events.Pseudonym // for the call's fingerprint
	Scope     events.Pseudonym // zero unless a session's grant could cover the call
	Floor     uint64           // the control lane's
	Reviewers Reviewers
}

func (c Admit) decide(d *decision) error {
	e := d.emit(events.Accepted, d.NextTicket(c.Floor), c.By, c.Reason)
	if c.Floor > d.LastTicket {
		e.LastTicket = c.Floor
	}
	if c.describe(e); e.Quorum == 0 {
		d.approve(e, Actor{Via: ViaPolicy}, "")
	} else if g, by := d.covering(e, c.Reviewers, d.now); g != nil {
		d.approveByGrant(e, g, by)
	}
	return nil
}

// describe puts the call into its accepted event.
func (c Admit) describe(e *events.Event) {
	policy := &c.Admission.Policy
	e.By, e.Admission, e.Request = c.By.Pseudonym, c.Admission, c.Request
	e.Read, e.Idempotent = policy.Read, c.Admission.Call.IdempotencyHeader != ""
	if policy.Approval != events.Allow {
		e.Quorum, e.WantsPreview = max(policy.Quorum, 1), policy.Preview
	}
	if e.Quorum > 0 && !policy.NoGrant {
		e.Scope = c.Scope
	}
	if e.Quorum == 1 && !policy.NoGrant && !policy.Read {
		e.Job = jobOf(e)
	}
}

// Unreviewed reports whether the lane would approve the call at once, by policy or by a grant.
func (c Admit) Unreviewed(l *Lane, now time.Time) bool {
	var e events.Event
	if c.describe(&e); e.Quorum == 0 {
		return true
	}
	g, _ := l.covering(&e, c.Reviewers, now)
	return g != nil
}

func (d *decision) approve(accepted *events.Event, by Actor, reason string) *events.Event {
	e := d.emit(events.Approved, accepted.Ticket, by, reason)
	e.Request, e.WaitingFor = accepted.Request, d.Ahead(accepted.Ticket)
	return e
}

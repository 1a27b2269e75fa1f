package lanes

import (
	"encoding/hex"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Grant is an approval that covers later calls. A session's grant covers those with its Scope. A
// job's grant covers its agent's calls in the lane, as far as its giver could approve them alone.
type Grant struct {
	Position uint64             `json:"position"`
	Ticket   uint64             `json:"ticket"` // whose approval made it
	Agent    events.Pseudonym   `json:"agent"`
	Scope    events.Pseudonym   `json:"scope"`
	Job      events.Pseudonym   `json:"job,omitzero"` // the session that it is for, or Agent if it is for all
	Givers   []events.Pseudonym `json:"givers"`       // the reviewers who gave it
	// The rest is known only to a reader with the key.
	Reviewers events.Reviewers `json:"reviewers,omitzero"` // if its action names a group, which a giver may leave
	Session   string           `json:"session,omitzero"`
	Until     time.Time        `json:"until,omitzero"`
}

// grantOf returns the grant that the event e makes from a ticket.
func grantOf(t *Ticket, e *events.Event) Grant {
	g := Grant{Position: e.Position, Ticket: t.Number, Agent: t.Accepted.By, Job: e.Job, Until: e.Until}
	a := t.Admission()
	if a != nil && a.Session != nil {
		g.Session = a.Session.ID
	}
	if e.Job.IsZero() {
		g.Scope = t.Accepted.Scope
		for _, vote := range t.Votes {
			g.Givers = append(g.Givers, vote.By)
		}
		if a != nil {
			g.Until = a.Policy.GrantFor.After(e.Time)
		}
	}
	g.Givers = append(g.Givers, e.By)
	if a := t.Admission(); a != nil && !g.Scope.IsZero() && events.Reviewers(a.Policy.Reviewers).NamesGroup() {
		g.Reviewers = a.Policy.Reviewers
	}
	return g
}

// fits reports whether a grant is for such a ticket, by what an auditor without a key can see.
func (g *Grant) fits(accepted *events.Header) bool {
	if g.Job.IsZero() {
		return g.Scope == accepted.Scope
	}
	return accepted.By == g.Agent && accepted.Quorum == 1 && !accepted.Job.IsZero() && (g.Job == g.Agent || g.Job == accepted.Job)
}

func (l *Lane) grantAt(position uint64) *Grant {
	if i := slices.IndexFunc(l.Grants, func(g Grant) bool { return g.Position == position }); i >= 0 {
		return &l.Grants[i]
	}
	return nil
}

func (l *Lane) checkGrant(t *Ticket, e *events.Event) error {
	byHand := t.State == Approved && t.Decision.Link == 0 && t.Accepted.Quorum > 0
	switch {
	case e.Job.IsZero() && (!byHand || t.Accepted.Scope.IsZero()):
		return violation(FullQuorum, "a grant was made from ticket %d, which no reviewer approved for a session", t.Number)
	case !e.Job.IsZero() && (l.Unordered() || !t.votedBy(e.By) && (!byHand || t.Decision.By != e.By)):
		return violation(FullQuorum, "a grant was made from ticket %d, which is no write that its giver approved", t.Number)
	}
	return nil
}

// jobOf names the job that a ticket is part of: its session's, or else its agent's.
func jobOf(accepted *events.Event) (job events.Pseudonym) {
	session := accepted.Admission.Session
	if session == nil {
		return accepted.By
	}
	id, _ := hex.DecodeString(session.ID) // it is a pseudonym already
	copy(job[:], id)
	return job
}

// Reviewers finds the giver of a grant, as they stand now. It reports false if they may not approve.
type Reviewers func(events.Pseudonym) (Verdict, bool)

// covering returns a grant that approves a ticket now, and who it speaks for. It gives nil if there is none.
func (l *Lane) covering(accepted *events.Event, reviewers Reviewers, now time.Time) (*Grant, Actor) {
	for i := range l.Grants {
		g := &l.Grants[i]
		if !now.Before(g.Until) || !g.fits(&accepted.Header) {
			continue
		}
		if g.Job.IsZero() {
			return g, Actor{Via: ViaGrant}
		}
		if giver, ok := reviewers(g.Givers[0]); ok && giver.Counts(accepted.Admission.Policy.Reviewers, accepted.Quorum) == nil {
			return g, Actor{Name: giver.By.Name, Pseudonym: giver.By.Pseudonym, Via: ViaGrant}
		}
	}
	return nil, Actor{}
}

// JobCovers reports whether a job's grant is for a pending ticket. One that is pending all the same
// did not fit its budgets when the grant was given.
func (l *Lane) JobCovers(t *Ticket, reviewers Reviewers, now time.Time) bool {
	g, _ := l.jobGrants().covering(t.Accepted, reviewers, now)
	return g != nil && !t.Reopened()
}

// jobGrants returns a lane with only those grants that also cover tickets which were waiting before them.
func (l *Lane) jobGrants() *Lane {
	return &Lane{Meta: Meta{Grants: slices.DeleteFunc(slices.Clone(l.Grants), func(g Grant) bool { return g.Job.IsZero() })}}
}

func (d *decision) approveByGrant(accepted *events.Event, g *Grant, by Actor) *events.Event {
	e := d.approve(accepted, by, "")
	e.Link, e.GrantTicket = g.Position, g.Ticket
	return e
}

// ApplyJobGrants approves the waiting tickets that a job's grant covers.
type ApplyJobGrants struct {
	Reviewers Reviewers
	Most      int // how many in one step
	// Charge takes a covered ticket from its budgets. If it reports false, the ticket stays pending.
	Charge func(ticket uint64) ([]events.Charge, bool)
}

func (c ApplyJobGrants) decide(d *decision) error {
	jobs := d.jobGrants()
	for t := range d.Tickets(0) {
		if t.State != Pending || t.Reopened() || len(d.events) == c.Most {
			continue
		}
		g, by := jobs.covering(t.Accepted, c.Reviewers, d.now)
		if g == nil {
			continue
		}
		if charges, fits := c.Charge(t.Number); fits {
			d.approveByGrant(t.Accepted, g, by).Charges = charges
		}
	}
	return nil
}

// RevokeGrants ends the grants that were made from a ticket, and cancels the unsent tickets that they approved.
type RevokeGrants struct {
	By     Actor
	Reason string
	Ticket uint64
}

func (c RevokeGrants) decide(d *decision) error {
	made := func(g Grant) bool { return g.Ticket == c.Ticket }
	if !slices.ContainsFunc(d.Grants, made) {
		return ErrNotOpen
	}
	for t := range d.Tickets(0) {
		if t.State == Approved && t.Decision.Link != 0 && t.Decision.GrantTicket == c.Ticket {
			d.emit(events.Cancelled, t.Number, c.By, "the grant that approved it was revoked")
		}
	}
	return EndGrants{By: c.By, Reason: c.Reason, Where: made}.decide(d)
}

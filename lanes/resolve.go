package lanes

import "github.com/inturn-gateway/inturn/events"

// ViaCheck is what Via says when the action's check resolves a ticket.
const ViaCheck = "check"

// Finding is what one run of a check gave.
type Finding struct {
	Outcome events.Outcome // see [events.Check]
	Check   *events.Check
	// NamesTicket says that the check asked for this very ticket, so no other call can satisfy it.
	NamesTicket bool
}

// RecordCheck records a run of a ticket's check: just before an attempt, or while it is unknown. A
// run that proves that the call was applied also resolves the ticket.
type RecordCheck struct {
	By     Actor // the reviewer who asked for the run, if any
	Ticket uint64
	Finding
}

func (c RecordCheck) decide(d *decision) error {
	t := d.Ticket(c.Ticket)
	if t == nil || t.State != Unknown && !t.Unapplied() {
		return ErrWrongState
	}
	e := d.emit(events.Checked, t.Number, c.By, "")
	e.Outcome, e.Check = c.Outcome, c.Check
	if t.State == Unknown && t.ProvedBy(c.Finding) {
		d.emit(events.Resolved, t.Number, Actor{Via: ViaCheck}, "the check found the call applied").Resolution = events.Applied
	}
	return nil
}

// ProvedBy reports whether a finding shows that the call was applied. Unless the check names the
// ticket, the same check must have been false before the send.
func (t *Ticket) ProvedBy(f Finding) bool {
	if before := t.Baseline; before != nil {
		return f.Outcome == events.Succeeded && before.Outcome == events.Failed &&
			(f.NamesTicket || before.Check.Definition == f.Check.Definition)
	}
	return f.Outcome == events.Succeeded && f.NamesTicket
}

// checkResolution judges checked and resolved.
func (t *Ticket) checkResolution(e *events.Event) error {
	switch {
	case e.Kind == events.Checked:
		if t.State != Unknown && !t.Unapplied() {
			return violation(NoGuessing, "ticket %d was checked when it was %s", t.Number, t.State)
		}
	case t.State == Unknown && e.By.IsZero() && t.Checked != nil && t.Checked.Position+1 == e.Position:
		if e.Resolution != events.Applied || t.Checked.Outcome != events.Succeeded || t.Baseline != nil && t.Baseline.Outcome != events.Failed {
			return violation(NoGuessing, "ticket %d was resolved by a check that proves nothing", t.Number)
		}
	case t.State != Unknown || resolvedState(e.Resolution) == "" || e.By.IsZero() || e.By == t.Accepted.By:
		return violation(NoGuessing, "ticket %d was %s, and this is no reviewer's resolution of an unknown", t.Number, t.State)
	}
	return nil
}

package engine

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/quota"
)

// clearance is what the reads before a send found. It holds for one transaction: if that cannot
// dispatch the ticket, as in a pause, the reads are made again when it can.
type clearance struct {
	ticket       uint64
	baseline     *lanes.Finding // of a check that does not name its ticket
	precondition *events.Precondition
}

// needsPreflight reports whether the target must be read before a ticket's next attempt.
func (e *Engine) needsPreflight(t *lanes.Ticket) bool {
	policy := &t.Admission().Policy
	if !policy.Preview && !policy.Check || !t.Unapplied() {
		return false
	}
	return t.ApprovedState() != "" || e.needsBaseline(t)
}

func (e *Engine) needsBaseline(t *lanes.Ticket) bool {
	check := e.probes(t).Check
	return t.Admission().Policy.Check && check != nil && !check.NamesTicket
}

// attempt dispatches a ticket that is in turn, unless the target has to be read first.
func (tx *Tx) attempt(t *lanes.Ticket) {
	switch c := tx.cleared; {
	case c != nil && c.ticket == t.Number:
		if c.baseline != nil {
			tx.Try(lanes.RecordCheck{Ticket: t.Number, Finding: *c.baseline})
		}
		tx.Try(lanes.Dispatch{Ticket: t.Number, Precondition: c.precondition})
	case tx.writer.engine.needsPreflight(t):
		tx.preflight = t
	default:
		tx.Try(lanes.Dispatch{Ticket: t.Number})
	}
}

// startPreflight runs once the transaction is stored. The ticket keeps the slot of its send meanwhile.
func (w *writer) startPreflight(tx *Tx) {
	t := tx.preflight
	delete(tx.slots, t.Number)
	w.preflighting.Store(true)
	w.engine.Go(func() { w.preflight(t) })
}

// preflight reads the target, and then either reopens the ticket or clears it for dispatch.
func (w *writer) preflight(t *lanes.Ticket) {
	e := w.engine
	probes, cleared, reopen := e.probes(t), clearance{ticket: t.Number}, lanes.Reopen{Ticket: t.Number}
	if probes.Check != nil && e.needsBaseline(t) {
		cleared.baseline = new(probes.Check.Run(e.probed(t), e.opts.Now()))
	}
	if t.ApprovedState() != "" {
		cleared.precondition, reopen.Preview = probes.Preview.Reread(e.probed(t), t.Previewed.Preview)
	}
	decided := false
	if e.ctx.Err() == nil {
		_ = w.do(&Request{Decide: func(tx *Tx) error { // after a failed commit, the lane starts over by itself
			decided = true
			w.preflighting.Store(false)
			tx.holdSlot(t)
			if reopen.Preview == nil {
				tx.cleared = &cleared
				return nil
			}
			if reopen.Reason = "the resource changed after the approval"; reopen.Preview.State == "" {
				reopen.Reason = "the resource could not be read again"
			}
			return tx.Do(reopen)
		}})
	}
	if !decided {
		e.slots.Release(quota.FlowOf(t))
		w.preflighting.Store(false)
		if e.ctx.Err() == nil {
			w.post(new(Request))
		}
	}
}

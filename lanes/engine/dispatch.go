package engine

import (
	"context"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/projections"
)

// dispatch adds a dispatched event for each ticket that is in turn and ready. It returns when to
// look for more, or the zero time.
func (tx *Tx) dispatch() (again time.Time) {
	if e := tx.writer.engine; !tx.validated || !e.sending.Load() || e.Halted() {
		return time.Time{}
	}
	inTurn, again := projections.Next(tx.lane, tx.now, tx.writer.ready, tx.takeSlot)
	for _, number := range inTurn {
		if tx.size >= 2*TxBytes {
			return tx.now
		}
		// A ticket that was in flight when the snapshot changed has not been revalidated under it.
		if t := tx.lane.Ticket(number); t.Attempt > 0 && tx.withdrawIfForbidden(t) || tx.withdrawIfDeniedNow(t) {
			again = tx.now
		} else {
			tx.attempt(t)
		}
	}
	return again
}

// ready reports whether a ticket waits for nothing outside its lane: the tickets that it comes after
// have succeeded, its target is not being read for it, its caller has not hung up, and no pause of
// another lane holds it back.
func (w *writer) ready(t *lanes.Ticket) bool {
	committed := t.Number <= w.lane().LastTicket // until then, blocked does not list it
	unblocked := len(t.Admission().After) == 0 || committed && !w.blocked[t.Number]
	return unblocked && !w.preflighting.Load() && w.engine.opts.Waiters.MaySend(t) && !w.engine.claimedReadPaused(t)
}

// claimedReadPaused reports whether a ticket is a claimed read whose target's lane is paused. If the
// claim is false, the call is a write that belongs in that lane.
func (e *Engine) claimedReadPaused(t *lanes.Ticket) bool {
	a := t.Admission()
	if !a.Policy.ReadClaimed {
		return false
	}
	l := e.Lane(a.Call.Target)
	return l != nil && l.Paused
}

// SetPause pauses or resumes a lane, and returns once every lane that this affects has acted on it.
func (e *Engine) SetPause(ctx context.Context, lane string, c lanes.SetPause) error {
	err := e.Do(ctx, lane, Command(c))
	if lane == events.ControlLane {
		e.SyncLanes()
	} else if reads, _ := e.writers.loaded(events.ReadLanePrefix + lane); reads != nil {
		_ = reads.sync() // for its claimed reads; a lane that cannot commit sends nothing
	}
	return err
}

// takeSlot holds a slot for a ticket's next attempt, or queues the lane for one.
func (tx *Tx) takeSlot(t *lanes.Ticket) bool {
	if _, held := tx.slots[t.Number]; !held && !tx.writer.engine.slots.Take(quota.FlowOf(t), tx.lane.Name) {
		return false
	}
	tx.holdSlot(t)
	return true
}

// holdSlot makes the transaction answer for a slot that has been taken for a ticket.
func (tx *Tx) holdSlot(t *lanes.Ticket) {
	if tx.slots == nil {
		tx.slots = map[uint64]quota.Flow{}
	}
	tx.slots[t.Number] = quota.FlowOf(t)
}

// handOverSlot gives a ticket's slot to its send, which must call release.
func (tx *Tx) handOverSlot(t *lanes.Ticket) (release func()) {
	slots := tx.writer.engine.slots
	if _, held := tx.slots[t.Number]; !held { // the transaction was in doubt, and gave its slots back
		slots.Force(quota.FlowOf(t))
	}
	delete(tx.slots, t.Number)
	return sync.OnceFunc(func() { slots.Release(quota.FlowOf(t)) })
}

// releaseSlots gives back those that no send has taken.
func (tx *Tx) releaseSlots() {
	for _, flow := range tx.slots {
		tx.writer.engine.slots.Release(flow)
	}
	tx.slots = nil
}

// WithdrawHungUp cancels the tickets whose callers have hung up and not come back. One that is in
// flight, or whose lane cannot be written, is left for the next call.
func (e *Engine) WithdrawHungUp() {
	reason := "its caller hung up and did not come back within " + api.HangUpGrace.String()
	for _, ref := range e.opts.Waiters.Sweep() {
		e.Post(ref.Lane, &Request{Decide: func(tx *Tx) error {
			if !e.opts.Waiters.HungUp(ref) {
				return nil
			}
			return tx.Do(lanes.HangUp{Ticket: ref.Ticket, Reason: reason})
		}})
	}
}

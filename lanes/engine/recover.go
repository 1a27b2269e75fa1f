package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/projections"
)

// Recover starts a damaged lane again from its last sound record. It raises the command's last
// position and ticket above all that the lane is known to have used.
func (e *Engine) Recover(ctx context.Context, lane string, c lanes.Recover) error {
	if err := e.FlushIndex(); err != nil {
		return err
	}
	sound, position, ticket, err := e.replayDamaged(ctx, lane)
	if err != nil {
		return err
	}
	stored, err := e.opts.Log.Head(ctx, lane)
	if err != nil {
		return err
	}
	c.LastPosition = max(c.LastPosition, position, stored.Position)
	if lane != events.ControlLane {
		c.LastTicket = max(c.LastTicket, ticket)
	}
	err = e.Do(ctx, lane, &Request{recovery: true, Decide: func(tx *Tx) error {
		tx.after, tx.lane, tx.head = stored.Position, sound.Lane.Copy(), sound.Head
		return tx.Do(c)
	}})
	return cmp.Or(err, e.FlushIndex())
}

// RecoverActive records a recovery in each undamaged lane that has open tickets or grants.
func (e *Engine) RecoverActive(c lanes.Recover) error {
	return e.eachWriter(laneParallelism, func(slot) bool { return true }, func(w *writer) error {
		if l := w.lane(); l.Len()+len(l.Grants) == 0 || e.Damage(w.name) != "" {
			return nil
		}
		return w.do(&Request{recovery: true, Decide: func(tx *Tx) error { return tx.Do(c) }})
	})
}

// replayDamaged replays a lane as far as it is sound. It also returns the highest position and
// ticket number that the lane may have used.
func (e *Engine) replayDamaged(ctx context.Context, lane string) (sound *projections.Replay, lastPosition, lastTicket uint64, _ error) {
	meta := e.opts.Index.Meta(lane)
	lastPosition, lastTicket = meta.Position, meta.LastTicket
	counted := meta.Position // up to here, lastTicket counts every acceptance
	sound = projections.NewReplay(e.opts.Log.LogID(), lane)
	for record, err := range e.opts.Log.Read(ctx, lane, 1) {
		if _, ok := errors.AsType[*events.DamageError](err); ok {
			sound.Fail(err)
			continue
		} else if err != nil {
			return nil, 0, 0, err
		}
		sound.Add(&record, &e.opts.Keys.ReadingKey)
		e.ids.Pass(record.ID)
		lastPosition = max(lastPosition, record.Position)
		if record.Kind == events.Accepted && record.Position > counted {
			counted, lastTicket = record.Position, max(lastTicket, record.Ticket)
		}
	}
	if found := e.opts.Index.Damage(lane); found != nil {
		lastPosition = max(lastPosition, found.Known)
	}
	if lastPosition > counted { // any later position may have held an acceptance
		lastTicket = max(lastTicket, e.Floor()) + lastPosition - counted
	}
	return sound, lastPosition, lastTicket, nil
}

// reset swaps the open tickets of a damaged lane for those that its recovery leaves.
func (w *writer) reset(before, after *lanes.Lane) {
	for t := range before.Tickets(0) {
		w.untrack(t)
		w.engine.opts.Waiters.Forget(t)
	}
	for t := range after.Tickets(0) {
		w.track(t)
	}
	w.engine.closedTickets.clear()
	w.engine.damage.Delete(w.name)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.Store(after)
	for number := range w.settled {
		w.notifySettled(number)
	}
}

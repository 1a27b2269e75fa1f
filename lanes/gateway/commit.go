package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/projections"
)

// retryDelay is the pause before the gateway tries again to record what the store did not take.
const retryDelay = 250 * time.Millisecond

// commit decides orders on a copy of the lane, appends their events as one, and only then lets the
// new state be seen and acted on. It returns how many orders it has dealt with.
func (r *runner) commit(orders []*order) (taken int) {
	if i := slices.IndexFunc(orders, func(o *order) bool { return o.recovery }); i >= 0 {
		orders = orders[:max(i, 1)]
	}
	if slices.ContainsFunc(orders, func(o *order) bool { return o.alone }) {
		r.g.commits.Lock()
		defer r.g.commits.Unlock()
	} else {
		r.g.commits.RLock()
		defer r.g.commits.RUnlock()
	}
	if err := r.writable(orders[0].recovery); err != nil {
		return fail(orders, err)
	}
	d := &draft{runner: r, regime: r.g.regime.Load(), now: r.g.now(), after: r.head.Position, lane: r.lane().Copy(), head: r.head}
	if !orders[0].recovery {
		r.draftUpkeep(d)
	}
	for ; taken < len(orders) && !d.full(); taken++ {
		if o := orders[taken]; o.decide != nil {
			o.err = o.decide(d)
		}
	}
	defer d.releaseSlots()
	again := r.draftDispatches(d)
	if err := r.store(d); err != nil {
		r.wake(d.now.Add(retryDelay), d.now)
		return fail(orders, unwritable(err)) // even a refusal may rest on what was not stored
	}
	for _, o := range orders[:taken] {
		if o.err == nil && o.then != nil {
			o.then()
		}
	}
	r.wake(projections.Earliest(again, r.lane().Deadline()), d.now)
	return taken
}

func fail(orders []*order, err error) int {
	for _, o := range orders {
		o.err = err
	}
	return len(orders)
}

func (r *runner) writable(recovery bool) error {
	if r.g.closed {
		return errStopping
	}
	if _, err := r.settleDoubt(); err != nil {
		now := r.g.now()
		r.wake(now.Add(retryDelay), now)
		return unwritable(err)
	}
	if why := r.g.damageOf(r.name); why != "" && !recovery {
		return damaged(r.name, why)
	}
	return nil
}

// draftUpkeep comes before the orders, so that none of them can act on a ticket whose time is up or
// that a new regime forbids.
func (r *runner) draftUpkeep(d *draft) {
	if due := d.lane.Deadline(); !due.IsZero() && !d.now.Before(due) {
		d.offer(lanes.Tick{Most: commitBytes / 256})
	}
	if d.judged = r.judged == d.regime; !d.judged && r.g.controlIsSound() {
		d.judge()
	}
}

// draftDispatches adds the attempts that are in turn, and returns when to look for more.
func (r *runner) draftDispatches(d *draft) time.Time {
	if !d.judged || !r.g.sending.Load() || r.g.stopped() {
		return time.Time{}
	}
	send, again := projections.Next(d.lane, d.now, func(t *lanes.Ticket) bool {
		known := t.Number <= r.lane().LastTicket // else nothing follows its After yet
		return (len(t.Admission().After) == 0 || known && !r.blocked[t.Number]) && r.g.callers.wanted(t) && !r.g.claimPaused(t)
	}, d.takeSlot)
	for _, number := range send {
		if d.size >= 2*commitBytes {
			return d.now
		}
		// A ticket that was in flight when the regime changed has not been judged under it.
		if t := d.lane.Ticket(number); t.Attempt > 0 && d.withdrawIfForbidden(t) {
			again = d.now
		} else {
			d.offer(lanes.Dispatch{Ticket: number})
		}
	}
	return again
}

func (r *runner) store(d *draft) error {
	if d.fault != nil {
		r.g.parts.Logger.Error("a commit broke the rules and was dropped", "error", d.fault)
		return d.fault
	}
	if len(d.records) > 0 {
		if err := r.g.parts.Store.Append(context.Background(), r.name, d.after, d.records); err != nil {
			r.doubtful = d
			r.g.doubts.Add(1)
			if stored, _ := r.settleDoubt(); !stored {
				return err
			}
			return nil
		}
	}
	r.adopt(d)
	return nil
}

// settleDoubt learns whether an append that failed is in the log all the same, and if so adopts it.
// Until that is known the lane does nothing else.
func (r *runner) settleDoubt() (stored bool, _ error) {
	d := r.doubtful
	if d == nil {
		return false, nil
	}
	head, err := r.g.parts.Store.Head(context.Background(), r.name)
	if err != nil {
		return false, err
	}
	if stored = head.Hash == d.head.Hash; stored {
		r.adopt(d)
	} else if head.Position != d.after {
		r.g.stop(r.name, errMoved(r.name, head.Position, d.after))
	}
	r.doubtful = nil
	r.g.doubts.Add(-1)
	return stored, nil
}

package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections"
)

// retryDelay is the pause before the engine tries again to record what the store did not take.
const retryDelay = 250 * time.Millisecond

// commit decides a batch of requests in one transaction, appends its events, and only then lets the
// new state be seen and acted on. It returns how many requests it has dealt with.
func (w *writer) commit(batch []*Request) (taken int) {
	if i := slices.IndexFunc(batch, func(r *Request) bool { return r.recovery }); i >= 0 {
		batch = batch[:max(i, 1)]
	}
	if slices.ContainsFunc(batch, func(r *Request) bool { return r.Exclusive }) {
		w.engine.commits.Lock()
		defer w.engine.commits.Unlock()
	} else {
		w.engine.commits.RLock()
		defer w.engine.commits.RUnlock()
	}
	if err := w.checkWritable(batch[0].recovery); err != nil {
		return failAll(batch, err)
	}
	tx := w.begin()
	if !batch[0].recovery { // first, so that no request acts on a ticket that is overdue or forbidden
		tx.expire()
		tx.revalidate()
	}
	for ; taken < len(batch) && !tx.full(); taken++ {
		if r := batch[taken]; r.Decide != nil {
			r.err = r.Decide(tx)
		}
	}
	defer tx.releaseSlots()
	again := tx.dispatch()
	if err := w.append(tx); err != nil {
		w.setTimer(tx.now.Add(retryDelay), tx.now)
		return failAll(batch, problem.Unwritable(err)) // even a refusal may rest on what was not stored
	}
	if tx.preflight != nil {
		w.startPreflight(tx)
	}
	for _, r := range batch[:taken] {
		if r.err == nil && r.OnCommit != nil {
			r.OnCommit()
		}
	}
	w.setTimer(projections.Earliest(again, w.lane().Deadline()), tx.now)
	return taken
}

func failAll(batch []*Request, err error) int {
	for _, r := range batch {
		r.err = err
	}
	return len(batch)
}

func (w *writer) checkWritable(recovery bool) error {
	if w.engine.closed {
		return problem.ErrStopping
	}
	if _, err := w.resolveDoubt(); err != nil {
		now := w.engine.opts.Now()
		w.setTimer(now.Add(retryDelay), now)
		return problem.Unwritable(err)
	}
	if why := w.engine.Damage(w.name); why != "" && !recovery {
		return problem.Damaged(w.name, why)
	}
	return nil
}

// expire ends the tickets and grants whose time is up.
func (tx *Tx) expire() {
	if due := tx.lane.Deadline(); !due.IsZero() && !tx.now.Before(due) {
		tx.Try(lanes.Tick{Limit: TxBytes / 256})
	}
}

// append stores a transaction and applies it.
func (w *writer) append(tx *Tx) error {
	if tx.violation != nil {
		w.engine.opts.Logger.Error("a commit broke the rules and was dropped", "error", tx.violation)
		tx.drop()
		return tx.violation
	}
	if len(tx.records) > 0 {
		if err := w.engine.opts.Log.Append(context.Background(), w.name, tx.after, tx.records); err != nil {
			w.inDoubt = tx
			w.engine.inDoubt.Add(1)
			if stored, _ := w.resolveDoubt(); !stored {
				return err
			}
			return nil
		}
	}
	w.apply(tx)
	return nil
}

// resolveDoubt learns whether an append that failed is in the log all the same, and if so applies
// it. Until that is known the lane does nothing else.
func (w *writer) resolveDoubt() (stored bool, _ error) {
	tx := w.inDoubt
	if tx == nil {
		return false, nil
	}
	head, err := w.engine.opts.Log.Head(context.Background(), w.name)
	if err != nil {
		return false, err
	}
	if stored = head.Hash == tx.head.Hash; stored {
		w.apply(tx)
	} else if tx.drop(); head.Position != tx.after {
		w.engine.StopLane(w.name, errWrongHead(w.name, head.Position, tx.after))
	}
	w.inDoubt = nil
	w.engine.inDoubt.Add(-1)
	return stored, nil
}

// CheckNoneInDoubt returns an error while some lane cannot tell whether its last append was stored.
// Such an append may yet turn up, with ids below those of later events.
func (e *Engine) CheckNoneInDoubt() error {
	if e.inDoubt.Load() > 0 {
		return errors.New("an append failed, and it is not yet known whether it was stored")
	}
	return nil
}

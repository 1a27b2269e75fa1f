package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/index"
)

const (
	// removeAfter lets erasures that come close together share one rewrite of the store's files.
	removeAfter = time.Second
	retryAfter  = 10 * time.Second
	// bodiesAtOnce is about how many bodies one call to the store removes.
	bodiesAtOnce = 100_000
)

// BodyStore is the part of the store that removes bodies.
type BodyStore interface {
	// Erase returns nil once these bodies, by lane, are in no file of the data folder. It may be repeated.
	Erase(ctx context.Context, bodies map[string][]events.Erasure) error
}

// Eraser erases closed tickets in two steps. An erased event hides a ticket's text at once. Once a
// signed checkpoint covers that event, Run has the store remove the bodies.
type Eraser struct {
	engine      *engine.Engine
	index       *index.Index
	store       BodyStore
	checkpoints *Checkpoints

	exports          *semaphore.Weighted
	erased, reloaded chan struct{} // each holds a token while Run has yet to hear of it
}

// NewEraser returns an Eraser. Run must follow.
func NewEraser(e *engine.Engine, x *index.Index, store BodyStore, c *Checkpoints) *Eraser {
	return &Eraser{
		engine: e, index: x, store: store, checkpoints: c,
		exports: semaphore.NewWeighted(math.MaxInt32), erased: make(chan struct{}, 1), reloaded: make(chan struct{}, 1),
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Erase records the erasure of a ticket's request and answer. For a ticket that has none left it does nothing.
func (r *Eraser) Erase(ctx context.Context, t *lanes.Ticket, by lanes.Actor, reason string) error {
	ref := api.Ref{Lane: t.Accepted.Lane, Ticket: t.Number}
	if t.State.Open() {
		conflict := api.Errorf(http.StatusConflict, "cannot erase %s: it is %s; first reject, cancel or resolve it, or let it end", ref, t.State)
		conflict.Ref, conflict.State = ref.String(), t.State
		return conflict
	}
	if err := r.engine.FlushIndex(); err != nil {
		return problem.Unwritable(err)
	}
	kept, err := r.remainsOf(ctx, ref, (*events.Event).HoldsText)
	if err != nil || len(kept) == 0 {
		return problem.Unreadable(err)
	}
	if err := r.engine.Do(ctx, ref.Lane, engine.Command(lanes.Erase{By: by, Reason: reason, Ticket: ref.Ticket, Kept: kept})); err != nil {
		return err
	}
	signal(r.erased)
	if err := r.engine.FlushIndex(); err != nil { // closed tickets are read through the index
		return problem.Unwritable(err)
	}
	return nil
}

// remainsOf returns what would remain of those events of a ticket that have something to erase.
func (r *Eraser) remainsOf(ctx context.Context, ref api.Ref, erasable func(*events.Event) bool) (kept []events.Kept, _ error) {
	history, err := r.index.Events(ctx, ref)
	for _, e := range history {
		if e.Ticket == ref.Ticket && erasable(e) { // a recovery is an event of many tickets
			kept = append(kept, events.Kept{Position: e.Position, Body: e.Remains()})
		}
	}
	return kept, err
}

// Hold keeps all bodies in place until release is called. An export needs that, since it ends at a
// checkpoint and would lack the events of later erasures.
func (r *Eraser) Hold(ctx context.Context) (release func(), _ error) {
	return func() { r.exports.Release(1) }, r.exports.Acquire(ctx, 1)
}

// Reloaded makes Run apply the rules of retention, which may have changed.
func (r *Eraser) Reloaded() { signal(r.reloaded) }

// Run applies the rules of retention at once and then daily, and removes the bodies of erased tickets,
// also those that an earlier run left. It returns when ctx ends.
func (r *Eraser) Run(ctx context.Context, now func() time.Time, logger *slog.Logger) {
	var retained time.Time
	for logged := ""; ; {
		var err error
		if now().Sub(retained) >= retainEvery {
			if err = r.retain(ctx, now()); err == nil {
				retained = now()
			}
		}
		wait := time.Minute // timers stand still while a machine sleeps, so the clock is asked often
		if err = errors.Join(err, r.removeBodies(ctx)); err != nil && ctx.Err() == nil {
			if wait = retryAfter; err.Error() != logged {
				logged = err.Error()
				logger.Error("erasing failed and will be tried again", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-r.reloaded:
			retained = time.Time{}
		case <-r.erased:
			clock.Sleep(ctx, removeAfter)
		}
	}
}

func (r *Eraser) removeBodies(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := r.engine.FlushIndex(); err != nil {
			return err
		}
		bodies, done := r.index.Unremoved(bodiesAtOnce)
		if len(bodies) == 0 {
			return nil
		}
		if _, err := r.checkpoints.Sign(); err != nil {
			return err
		}
		if err := r.exports.Acquire(ctx, math.MaxInt32); err != nil {
			return err
		}
		err := r.store.Erase(ctx, bodies)
		if r.exports.Release(math.MaxInt32); err != nil {
			return fmt.Errorf("remove erased bodies: %w", err)
		}
		if err := done(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

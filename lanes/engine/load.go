package engine

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections"
)

// laneParallelism is how many lanes are asked at once, so that their commits share syncs.
const laneParallelism = 128

// writer returns a lane's writer, loading the lane if need be.
func (e *Engine) writer(ctx context.Context, name string) (*writer, error) {
	if w, _ := e.writers.loaded(name); w != nil {
		return w, nil
	}
	w := e.writers.add(e, name)
	if err := w.load(ctx); err != nil {
		return nil, problem.Unreadable(err)
	}
	return w, nil
}

// activeWriter is writer, but gives nil for a lane that is neither in memory nor parked.
func (e *Engine) activeWriter(ctx context.Context, name string) (*writer, error) {
	if w, parked := e.writers.loaded(name); !parked {
		return w, nil
	}
	return e.writer(ctx, name)
}

// load takes the lane's state from the index, which holds all of a lane that is not in memory, and
// compares it with the log.
func (w *writer) load(ctx context.Context) error {
	w.loading.Lock()
	defer w.loading.Unlock()
	if w.loaded.Load() {
		return nil
	}
	e := w.engine
	l, head, err := e.opts.Index.Restore(ctx, w.name)
	if err = e.StopIfDamaged(err); err != nil {
		return err
	}
	stored, err := e.opts.Log.Head(ctx, w.name)
	if err = e.StopIfDamaged(err); err != nil {
		return err
	}
	if found := e.opts.Index.Damage(w.name); found != nil {
		e.StopLane(w.name, errors.New(found.Detail))
	} else if stored.Position != head.Position || stored.Position > 0 && stored.Hash != head.Hash {
		e.StopLane(w.name, errWrongHead(w.name, stored.Position, head.Position))
	}
	if w.parked != nil && w.parked.unread {
		if err := e.inspect(ctx, w.name); err != nil {
			return err
		}
	}
	for t := range l.Tickets(0) {
		w.track(t)
	}
	w.head = head
	if w.state.Store(l); w.parked != nil {
		w.unpark()
	} else {
		w.loaded.Store(true)
	}
	return nil
}

// loadActive loads and inspects the lanes that the last run left active, on all cores. If they are
// many, it parks those that it can without reading them.
func (e *Engine) loadActive(ctx context.Context) error {
	active := e.opts.Index.Active()
	var backlogs map[string]projections.Backlog
	if e.mayPark(e.writers.len() + len(active)) {
		backlogs = e.opts.Index.Backlogs()
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, lane := range active {
		if backlog, ok := backlogs[lane]; ok && e.parkUnread(lane, backlog) {
			continue
		}
		group.Go(func() error {
			if _, err := e.writer(ctx, lane); err != nil {
				return err
			}
			return e.inspect(ctx, lane)
		})
	}
	return group.Wait()
}

// eachWriter calls f for the wanted lanes but the control lane, so many at a time. It loads the
// parked ones, and parks them again if it can.
func (e *Engine) eachWriter(atOnce int, wanted func(slot) bool, f func(*writer) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for name, s := range e.writers.from("") {
		if s.writer == e.control || !wanted(s) {
			continue
		}
		group.Go(func() error {
			if !s.inMemory() && e.ctx.Err() != nil {
				return problem.ErrStopping
			}
			w, err := e.pin(e.ctx, name)
			if w == nil {
				return err
			}
			if !s.inMemory() {
				defer w.evict(0)
			}
			defer w.unpin()
			return f(w)
		})
	}
	return group.Wait()
}

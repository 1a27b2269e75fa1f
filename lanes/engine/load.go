package engine

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync"
	"time"

	"github.com/tidwall/btree"
	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

const (
	// A lane with nothing open is evicted after idleAfter or, once there are more than manyLanes,
	// after idleAmongMany.
	idleAfter     = 30 * time.Second
	idleAmongMany = time.Second
	manyLanes     = 4096
	// laneParallelism is how many lanes are asked at once, so that their commits share syncs.
	laneParallelism = 128
)

// writerTable holds the lanes in memory: all that are active, and those used a moment ago.
type writerTable struct {
	mu     sync.RWMutex
	byName map[string]*writer
	sorted btree.Map[string, *writer] // the same, so that a page of a list need not sort them all
}

// loaded returns a lane's writer if it has a state, and otherwise nil.
func (t *writerTable) loaded(name string) *writer {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if w := t.byName[name]; w != nil && w.lane() != nil {
		return w
	}
	return nil
}

// from yields, by name, the writers that have a state, starting at a name.
func (t *writerTable) from(name string) iter.Seq[*writer] {
	return func(yield func(*writer) bool) {
		t.mu.Lock()
		sorted := t.sorted.Copy() // in constant time
		t.mu.Unlock()
		sorted.Ascend(name, func(_ string, w *writer) bool { return w.lane() == nil || yield(w) })
	}
}

// add returns a lane's writer, which it makes if there is none.
func (t *writerTable) add(e *Engine, name string) *writer {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.byName[name]
	if w == nil {
		w = newWriter(e, name)
		t.byName[name] = w
		t.sorted.Set(name, w)
	}
	return w
}

// evictIdle drops the writers that have nothing to do and whose events, up to indexed, are in the index.
func (t *writerTable) evictIdle(indexed events.ID, keep func(lane string) bool) {
	idle := idleAfter
	t.mu.RLock()
	if len(t.byName) > manyLanes {
		idle = idleAmongMany
	}
	t.mu.RUnlock()
	for w := range t.from("") {
		if w.lane().Len() > 0 || keep(w.name) { // without the lock, which every call needs
			continue
		}
		t.mu.Lock()
		if w.evict(idle, indexed) {
			delete(t.byName, w.name)
			t.sorted.Delete(w.name)
		}
		t.mu.Unlock()
	}
}

func (w *writer) evict(idle time.Duration, indexed events.ID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	l := w.lane()
	if w.evicted || w.writing || w.inDoubt != nil || time.Since(w.lastUsed) < idle ||
		l.Len() > 0 || len(l.Grants) > 0 || l.Paused || l.LastID.Compare(indexed) > 0 {
		return false
	}
	if w.evicted = true; w.timer != nil {
		w.timer.Stop()
	}
	return true
}

// writer returns a lane's writer, loading the lane if need be.
func (e *Engine) writer(ctx context.Context, name string) (*writer, error) {
	if w := e.writers.loaded(name); w != nil {
		return w, nil
	}
	w := e.writers.add(e, name)
	return w, problem.Unreadable(w.load(ctx))
}

// load takes the lane's state from the index, which holds all of a lane that is not in memory, and
// compares it with the log.
func (w *writer) load(ctx context.Context) error {
	w.loading.Lock()
	defer w.loading.Unlock()
	if w.lane() != nil {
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
	for t := range l.Tickets(0) {
		w.track(t)
	}
	w.head = head
	w.state.Store(l)
	return nil
}

// loadActive loads and inspects the lanes that the last run left active, on all cores.
func (e *Engine) loadActive(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, lane := range e.opts.Index.Active() {
		group.Go(func() error {
			if _, err := e.writer(ctx, lane); err != nil {
				return err
			}
			return e.inspect(ctx, lane)
		})
	}
	return group.Wait()
}

// eachWriter calls f for every lane in memory but the control lane, many at a time.
func (e *Engine) eachWriter(f func(*writer) error) error {
	var group errgroup.Group
	group.SetLimit(laneParallelism)
	for w := range e.writers.from("") {
		if w != e.control {
			group.Go(func() error { return f(w) })
		}
	}
	return group.Wait()
}

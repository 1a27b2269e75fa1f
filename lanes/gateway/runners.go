package gateway

import (
	"context"
	"errors"
	"iter"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/btree"
	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// A lane with nothing open leaves memory after idleAfter or, once there are more than
	// manyLanes, as soon as the index has it.
	idleAfter = 30 * time.Second
	manyLanes = 4096
	// laneParallelism is how many lanes are asked at once, so that their commits share syncs.
	laneParallelism = 128
)

// runners are the lanes in memory: all that are active, and those used a moment ago.
type runners struct {
	mu      sync.RWMutex
	byName  map[string]*runner
	inOrder btree.Map[string, *runner] // the same, so that a page of a list need not sort them all
}

func (rs *runners) get(name string) *runner {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return rs.byName[name]
}

// loaded returns the runners that have a state, in no order.
func (rs *runners) loaded() []*runner {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(rs.byName)), func(r *runner) bool { return r.lane() == nil })
}

// from yields, by name, the runners that have a state, starting at a name.
func (rs *runners) from(name string) iter.Seq[*runner] {
	return func(yield func(*runner) bool) {
		rs.mu.Lock()
		snapshot := rs.inOrder.Copy() // in constant time
		rs.mu.Unlock()
		snapshot.Ascend(name, func(_ string, r *runner) bool { return r.lane() == nil || yield(r) })
	}
}

// active returns, by name, the runners that keep says yes to.
func (rs *runners) active(keep func(*runner) bool) []*runner {
	return slices.DeleteFunc(slices.Collect(rs.from("")), func(r *runner) bool { return !keep(r) })
}

// runner returns a lane's runner, loading it if need be.
func (g *Gateway) runner(ctx context.Context, name string) (*runner, error) {
	r := g.runners.get(name)
	if r == nil {
		g.runners.mu.Lock()
		if r = g.runners.byName[name]; r == nil {
			r = &runner{
				g: g, name: name, used: time.Now(), answered: make(chan struct{}, 1), settled: map[uint64]chan struct{}{},
				blocked: map[uint64]bool{}, twins: map[string]uint64{},
			}
			g.runners.byName[name] = r
			g.runners.inOrder.Set(name, r)
		}
		g.runners.mu.Unlock()
	}
	if r.lane() != nil {
		return r, nil
	}
	return r, unreadable(r.load(ctx))
}

// loadActive loads and inspects the lanes that the last run left active, on all cores.
func (g *Gateway) loadActive(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, lane := range g.index.Active() {
		group.Go(func() error {
			if _, err := g.runner(ctx, lane); err != nil {
				return err
			}
			return g.inspect(ctx, lane)
		})
	}
	return group.Wait()
}

// exists reports whether a lane has, or had, any record. It loads nothing.
func (g *Gateway) exists(name string) bool {
	if r := g.runners.get(name); r != nil && r.lane() != nil && r.lane().Position > 0 {
		return true
	}
	return g.index.Head(name).Position > 0 || g.damageOf(name) != ""
}

// load takes the lane's state from the index, which holds all of a lane that is not in memory, and
// holds it against the log.
func (r *runner) load(ctx context.Context) error {
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.lane() != nil {
		return nil
	}
	g := r.g
	l, head, err := g.index.Restore(ctx, r.name)
	if err = g.stopIfDamaged(err); err != nil {
		return err
	}
	stored, err := g.parts.Store.Head(ctx, r.name)
	if err = g.stopIfDamaged(err); err != nil {
		return err
	}
	if found := g.index.Damage(r.name); found != nil {
		g.stop(r.name, errors.New(found.Detail))
	} else if stored.Position != head.Position || stored.Position > 0 && stored.Hash != head.Hash {
		g.stop(r.name, errMoved(r.name, stored.Position, head.Position))
	}
	for t := range l.Tickets(0) {
		r.track(t)
	}
	r.head = head
	r.state.Store(l)
	return nil
}

// do carries out an order in a lane.
func (g *Gateway) do(ctx context.Context, lane string, o *order) error {
	for {
		r, err := g.runner(ctx, lane)
		if err == nil {
			err = r.do(o)
		}
		if !errors.Is(err, errRetired) {
			return err
		}
	}
}

// eachLane calls f for every lane in memory but the control lane, many at a time.
func (g *Gateway) eachLane(f func(*runner) error) error {
	var group errgroup.Group
	group.SetLimit(laneParallelism)
	for _, r := range g.runners.loaded() {
		if r.name != events.ControlLane {
			group.Go(func() error { return f(r) })
		}
	}
	return group.Wait()
}

// rouse returns once every running lane has taken in the regime and the pause as they now stand. A
// lane that cannot commit sends nothing either, and tries again by itself.
func (g *Gateway) rouse() {
	_ = g.eachLane(func(r *runner) error { return r.do(new(order)) })
}

// retireIdle puts away the runners that have nothing to do and whose state the index holds.
func (g *Gateway) retireIdle() {
	through := g.index.Through()
	g.runners.mu.Lock()
	defer g.runners.mu.Unlock()
	patience := idleAfter
	if len(g.runners.byName) > manyLanes {
		patience = upkeepEvery
	}
	for name, r := range g.runners.byName {
		if name != events.ControlLane && g.damageOf(name) == "" && r.retire(patience, through) {
			delete(g.runners.byName, name)
			g.runners.inOrder.Delete(name)
		}
	}
}

func (r *runner) retire(patience time.Duration, through events.ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lane()
	if l == nil || r.writing || r.doubtful != nil || time.Since(r.used) < patience ||
		l.Len() > 0 || len(l.Grants) > 0 || l.Paused || l.LastID.Compare(through) > 0 {
		return false
	}
	if r.retired = true; r.timer != nil {
		r.timer.Stop()
	}
	return true
}

package gateway

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

const (
	// A watcher that falls behind by this many commits, or bytes of cards, is dropped.
	feedBacklog      = 8192
	feedBacklogBytes = 128 << 20
	// feedNeighbours is how many cards are sent again when their lane gets a new head. Sending all
	// would make a long queue cost the square of its length; the lane's summary tells the rest.
	feedNeighbours = 32
)

// feed hands each commit to those who watch. It never waits for them.
type feed struct {
	mu       sync.Mutex
	watchers map[*watcher]bool
}

type watcher struct {
	changes chan change // closed when the watcher is dropped
	weight  int         // of changes; guarded by the feed's lock
}

// change is made into cards by each watcher, off the commit path.
type change struct {
	lane    *lanes.Lane
	tickets []*lanes.Ticket
	weight  int
}

// Watch yields each change to a lane from now on. It ends with ctx, when the caller is revoked or
// the gateway stops, or when the reader has fallen far behind; then list the cards and watch again.
func (g *Gateway) Watch(ctx context.Context, who Caller) (iter.Seq[api.Change], error) {
	if err := g.Authorize(who, access.Changes); err != nil {
		return nil, err
	}
	if g.waits.Err() != nil {
		return nil, errStopping
	}
	w := g.feed.add()
	stop := context.AfterFunc(ctx, func() { g.feed.drop(w) })
	deliver := func(c change, yield func(api.Change) bool) bool {
		if c.weight > smallAnswer {
			if !who.identity.changes.take(ctx) {
				return false
			}
			defer who.identity.changes.free()
		}
		return yield(g.render(w, c))
	}
	return func(yield func(api.Change) bool) {
		defer g.feed.drop(w)
		defer stop()
		for {
			select {
			case c, ok := <-w.changes:
				if !ok || g.Authorize(who, access.Changes) != nil || !deliver(c, yield) {
					return
				}
			case <-who.Revoked():
				return
			case <-g.waits.Done():
				return
			}
		}
	}, nil
}

func (g *Gateway) render(w *watcher, c change) api.Change {
	g.feed.mu.Lock()
	w.weight -= c.weight
	g.feed.mu.Unlock()
	view := api.Change{Lane: g.summary(c.lane), Cards: make([]api.Ticket, len(c.tickets))}
	for i, t := range c.tickets {
		view.Cards[i] = projections.Card(c.lane, t, g.stopped())
	}
	return view
}

func (f *feed) add() *watcher {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watchers == nil {
		f.watchers = map[*watcher]bool{}
	}
	w := &watcher{changes: make(chan change, feedBacklog)}
	f.watchers[w] = true
	return w
}

func (f *feed) drop(w *watcher) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropLocked(w)
}

func (f *feed) dropLocked(w *watcher) {
	if f.watchers[w] {
		delete(f.watchers, w)
		close(w.changes)
	}
}

func (f *feed) publish(before, after *lanes.Lane, steps []index.Step) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.watchers) == 0 {
		return
	}
	c := change{lane: after, tickets: changedTickets(before, after, steps)}
	recovered := len(steps) == 0 || steps[0].Event.Kind == events.Recovered // or stopped
	if len(c.tickets) == 0 && before.Paused == after.Paused && !recovered {
		return
	}
	for _, t := range c.tickets {
		c.weight += projections.Weight(t)
	}
	for w := range f.watchers {
		if len(w.changes) == cap(w.changes) || w.weight > feedBacklogBytes {
			f.dropLocked(w)
		} else {
			w.weight += c.weight
			w.changes <- c
		}
	}
}

// changedTickets returns, in order, the tickets whose cards a commit changed.
func changedTickets(before, after *lanes.Lane, steps []index.Step) []*lanes.Ticket {
	changed := map[uint64]*lanes.Ticket{}
	for _, step := range steps {
		for _, t := range step.About {
			if lanes.ChangesTicket(step.Event.Kind) {
				changed[t.Number] = t
			}
		}
	}
	was, is := projections.Lane(before), projections.Lane(after)
	if was.Head != is.Head || was.Held != is.Held || was.Paused != is.Paused {
		left := feedNeighbours
		for t := range after.Tickets(0) {
			if left--; left < 0 {
				break
			}
			changed[t.Number] = t
		}
	}
	return slices.SortedFunc(maps.Values(changed), func(a, b *lanes.Ticket) int { return cmp.Compare(a.Number, b.Number) })
}

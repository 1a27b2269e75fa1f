// Package feed hands each commit to those who watch. It never waits for them: a subscriber that
// falls far behind is dropped.
package feed

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

const (
	// A subscriber that falls behind by this many commits, or bytes of cards, is dropped.
	maxBacklog      = 8192
	maxBacklogBytes = 128 << 20
	// resentCards is how many cards are sent again when their lane gets a new head. Sending all
	// would make a long queue cost the square of its length; the lane's summary tells the rest.
	resentCards = 32
)

// Feed is a set of subscriptions. The zero value is ready for use.
type Feed struct {
	mu            sync.Mutex
	subscriptions map[*Subscription]bool
}

// Change is what one commit changed. Each subscriber makes cards of it, off the commit path.
type Change struct {
	Lane    *lanes.Lane
	Tickets []*lanes.Ticket // in order
	Weight  int             // about the size of their cards, in bytes
}

// Subscription receives the changes from Subscribe until Close.
type Subscription struct {
	feed    *Feed
	view    access.View
	changes chan Change
	backlog int // the weight of the changes that are not Done; guarded by the feed's lock
}

// Subscribe starts a subscription to the lanes of a view, and to the pause of the gateway.
func (f *Feed) Subscribe(v access.View) *Subscription {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.subscriptions == nil {
		f.subscriptions = map[*Subscription]bool{}
	}
	s := &Subscription{feed: f, view: v, changes: make(chan Change, maxBacklog)}
	f.subscriptions[s] = true
	return s
}

// Changes is closed when the subscription is closed or dropped.
func (s *Subscription) Changes() <-chan Change { return s.changes }

// Done takes a change that was received off the backlog.
func (s *Subscription) Done(c Change) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.backlog -= c.Weight
}

// Close ends the subscription. It may be called more than once.
func (s *Subscription) Close() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.drop(s)
}

func (f *Feed) drop(s *Subscription) {
	if f.subscriptions[s] {
		delete(f.subscriptions, s)
		close(s.changes)
	}
}

// Publish announces a commit. With no steps it announces that the lane has stopped.
func (f *Feed) Publish(before, after *lanes.Lane, steps []index.Step) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.subscriptions) == 0 {
		return
	}
	c := Change{Lane: after, Tickets: changedTickets(before, after, steps)}
	stoppedOrRecovered := len(steps) == 0 || steps[0].Event.Kind == events.Recovered
	if len(c.Tickets) == 0 && before.Paused == after.Paused && !stoppedOrRecovered {
		return
	}
	for _, t := range c.Tickets {
		c.Weight += projections.Weight(t)
	}
	for s := range f.subscriptions {
		switch {
		case after.Name != events.ControlLane && !s.view.HasLane(after.Name):
		case len(s.changes) == cap(s.changes) || s.backlog > maxBacklogBytes:
			f.drop(s)
		default:
			s.backlog += c.Weight
			s.changes <- c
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
		left := resentCards
		for t := range after.Tickets(0) {
			if left--; left < 0 {
				break
			}
			changed[t.Number] = t
		}
	}
	return slices.SortedFunc(maps.Values(changed), func(a, b *lanes.Ticket) int { return cmp.Compare(a.Number, b.Number) })
}

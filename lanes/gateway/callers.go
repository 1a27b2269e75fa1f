package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// callers is what the log cannot say about agents: who waits for which ticket at this moment, who
// has hung up, and which final answers are still owed. It starts empty with every run.
type callers struct {
	mu         sync.Mutex
	waiters    map[api.Ref][]*waiter
	connected  map[api.Ref]*connection // the unsettled tickets that go only while their caller is there
	unanswered unanswered

	recallUntil time.Time // when the last run's closed tickets have all become too old to join
	recalled    sync.Map  // lane → *sync.Once
}

// waiter is one request of an agent that waits for its ticket.
type waiter struct {
	ctx       context.Context // it ends when the caller hangs up
	ref       api.Ref
	since     time.Time
	submitted bool // it asked for the call, and does not merely watch the ticket
}

func (w *waiter) there() bool { return reachable(w.ctx) }

// note follows a ticket's change of state.
func (c *callers) note(t *lanes.Ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unanswered.note(t)
	switch ref := refOf(t); {
	case !t.Admission().WhileConnected:
	case t.State.Settled():
		delete(c.connected, ref)
	case c.connected == nil:
		c.connected = map[api.Ref]*connection{ref: {lastSeen: time.Now()}}
	case c.connected[ref] == nil:
		c.connected[ref] = &connection{lastSeen: time.Now()}
	}
}

// forget drops an open ticket that a recovery may have lost.
func (c *callers) forget(t *lanes.Ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unanswered.remove(c.unanswered.byRef[refOf(t)])
	delete(c.connected, refOf(t))
}

// enter makes a request wait for a ticket until leave.
func (c *callers) enter(w *waiter, ref api.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enterLocked(w, ref)
}

func (c *callers) enterLocked(w *waiter, ref api.Ref) {
	if c.waiters == nil {
		c.waiters = map[api.Ref][]*waiter{}
	}
	w.ref, w.since, c.waiters[ref] = ref, time.Now(), append(c.waiters[ref], w)
}

func (c *callers) leave(w *waiter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	removeFrom(c.waiters, w.ref, w)
	if link := c.connected[w.ref]; link != nil && w.submitted {
		link.lastSeen = time.Now()
	}
	w.ref = api.Ref{}
}

// claim makes a repeat wait for an unanswered ticket of the same call that nobody waits for.
func (c *callers) claim(w *waiter, lane string, call callID, now time.Time) (found, inDoubt bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.unanswered.byCall[call] {
		if t.ref.Lane == lane && !t.expired(now) && !slices.ContainsFunc(c.waiters[t.ref], (*waiter).there) {
			c.enterLocked(w, t.ref)
			return true, t.inDoubt
		}
	}
	return false, false
}

// waitedFor reports whether some request has waited at least so long for a ticket of this call.
func (c *callers) waitedFor(call callID, d time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.unanswered.byCall[call], func(t *candidate) bool {
		return slices.ContainsFunc(c.waiters[t.ref], func(w *waiter) bool { return time.Since(w.since) >= d })
	})
}

// Package waiters tracks what the log cannot say about agents: who waits for which ticket at this
// moment, who has hung up, and which final answers have not been delivered. From that it tells
// whether a repeated call is a retry of an earlier ticket or a new call.
//
// It is all in memory, and starts empty with every run.
package waiters

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Tracker holds that state for one gateway. Its methods are safe for concurrent use.
type Tracker struct {
	now          func() time.Time
	lastRunEnded time.Time
	lastRunLanes sync.Map // lane → the *sync.Once of LoadLastRun

	mu         sync.Mutex
	waiters    map[api.Ref][]*Waiter
	connected  map[api.Ref]*connection // the unsettled tickets that go only while their caller is there
	unanswered unanswered
}

// NewTracker takes the gateway's clock and the time of the last event that an earlier run recorded.
func NewTracker(now func() time.Time, lastRunEnded time.Time) *Tracker {
	return &Tracker{now: now, lastRunEnded: lastRunEnded, waiters: map[api.Ref][]*Waiter{}, connected: map[api.Ref]*connection{}}
}

// Waiter is one request of an agent that waits for its ticket.
type Waiter struct {
	Relay *Relay // set if it takes the answer to a read as it arrives

	ctx       context.Context // it ends when the caller hangs up
	submitted bool
	ref       api.Ref
	since     time.Time
}

// Submitter returns the waiter for a request that asks for a call.
func Submitter(ctx context.Context) *Waiter { return &Waiter{ctx: ctx, submitted: true} }

// Watcher returns the waiter for a request that only asks about a ticket.
func Watcher(ctx context.Context) *Waiter { return &Waiter{ctx: ctx} }

func (w *Waiter) connected() bool { return Connected(w.ctx) }

// Update must be called when a ticket is accepted or loaded, and on each change of its state.
func (tr *Tracker) Update(t *lanes.Ticket) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.unanswered.update(t)
	switch ref := projections.Ref(t); {
	case !t.Admission().WhileConnected:
	case t.State.Settled():
		delete(tr.connected, ref)
	case tr.connected[ref] == nil:
		tr.connected[ref] = &connection{lastSeen: time.Now()}
	}
}

// Forget drops an open ticket that leaves memory, or that a recovery may have lost.
func (tr *Tracker) Forget(t *lanes.Ticket) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.unanswered.remove(tr.unanswered.byRef[projections.Ref(t)])
	delete(tr.connected, projections.Ref(t))
}

// Enter makes a request wait for a ticket until Leave.
func (tr *Tracker) Enter(w *Waiter, ref api.Ref) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.enterLocked(w, ref)
}

func (tr *Tracker) enterLocked(w *Waiter, ref api.Ref) {
	w.ref, w.since, tr.waiters[ref] = ref, time.Now(), append(tr.waiters[ref], w)
}

// Leave ends a request's wait, if it has one.
func (tr *Tracker) Leave(w *Waiter) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	removeFrom(tr.waiters, w.ref, w)
	if c := tr.connected[w.ref]; c != nil && w.submitted {
		c.lastSeen = time.Now()
	}
	w.ref = api.Ref{}
}

// Join enters a repeat for a ticket of the same call that nobody waits for and whose final answer
// was not delivered. It reports inDoubt for a ticket of the last run, whose answer may have been.
func (tr *Tracker) Join(w *Waiter, lane string, call CallID) (ref api.Ref, inDoubt, found bool) {
	now := tr.now()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, c := range tr.unanswered.byCall[call] {
		if c.ref.Lane == lane && !c.expired(now) && !slices.ContainsFunc(tr.waiters[c.ref], (*Waiter).connected) {
			tr.enterLocked(w, c.ref)
			return c.ref, c.inDoubt, true
		}
	}
	return api.Ref{}, false, false
}

// HasWaited reports whether some request has waited at least so long for a ticket of this call.
func (tr *Tracker) HasWaited(call CallID, d time.Duration) bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.ContainsFunc(tr.unanswered.byCall[call], func(c *candidate) bool {
		return slices.ContainsFunc(tr.waiters[c.ref], func(w *Waiter) bool { return time.Since(w.since) >= d })
	})
}

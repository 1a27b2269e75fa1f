package waiters

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// connection is the state of a ticket that may be sent only while its caller is connected.
type connection struct {
	lastSeen time.Time // when its caller last left, or when this run learned of the ticket
	detached bool      // see Detach
}

// MaySend reports whether an attempt may start: it may not for a caller that has hung up.
func (tr *Tracker) MaySend(t *lanes.Ticket) bool {
	if !t.Admission().WhileConnected {
		return true
	}
	ref := projections.Ref(t)
	tr.mu.Lock()
	defer tr.mu.Unlock()
	c := tr.connected[ref]
	return c != nil && c.detached || slices.ContainsFunc(tr.waiters[ref], func(w *Waiter) bool { return w.submitted && w.connected() })
}

// Detach lets a ticket be sent with nobody connected. It is for a ticket that was joined by a caller
// who can come back for the answer.
func (tr *Tracker) Detach(ref api.Ref) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if c := tr.connected[ref]; c != nil {
		c.detached = true
	}
}

// HungUp reports whether a ticket's caller has hung up and no retry has come in time.
func (tr *Tracker) HungUp(ref api.Ref) bool {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.hungUpLocked(ref)
}

func (tr *Tracker) hungUpLocked(ref api.Ref) bool {
	c := tr.connected[ref]
	return c != nil && !c.detached && time.Since(c.lastSeen) >= api.HangUpGrace &&
		!slices.ContainsFunc(tr.waiters[ref], func(w *Waiter) bool { return w.submitted })
}

// Sweep forgets what is too old to join, and returns the tickets for which HungUp holds.
func (tr *Tracker) Sweep() (hungUp []api.Ref) {
	now := tr.now()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.unanswered.expire(now)
	if now.Sub(tr.lastRunEnded) > joinWindow {
		tr.lastRunLanes.Clear()
	}
	for ref := range tr.connected {
		if tr.hungUpLocked(ref) {
			hungUp = append(hungUp, ref)
		}
	}
	return hungUp
}

package gateway

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// connection is the state of a ticket that was asked for with WhileConnected.
type connection struct {
	lastSeen time.Time // when its caller last left, or when this run learned of the ticket
	// takenOver is set once a repeat has come from a caller that can come back for the answer.
	takenOver bool
}

// wanted reports whether an attempt may start: it may not for a caller that has hung up.
func (c *callers) wanted(t *lanes.Ticket) bool {
	if !t.Admission().WhileConnected {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	link := c.connected[refOf(t)]
	return link != nil && link.takenOver ||
		slices.ContainsFunc(c.waiters[refOf(t)], func(w *waiter) bool { return w.submitted && w.there() })
}

func (c *callers) takeOver(ref api.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if link := c.connected[ref]; link != nil {
		link.takenOver = true
	}
}

func (c *callers) deserted(ref api.Ref) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.desertedLocked(ref)
}

// desertedLocked reports whether a ticket's caller has hung up and no retry has come in time.
func (c *callers) desertedLocked(ref api.Ref) bool {
	link := c.connected[ref]
	return link != nil && !link.takenOver && time.Since(link.lastSeen) >= api.HangUpGrace &&
		!slices.ContainsFunc(c.waiters[ref], func(w *waiter) bool { return w.submitted })
}

// sweep forgets what is too old to join, and returns the deserted tickets.
func (c *callers) sweep(now time.Time) (deserted []api.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unanswered.expire(now)
	if now.After(c.recallUntil) {
		c.recalled.Clear()
	}
	for ref := range c.connected {
		if c.desertedLocked(ref) {
			deserted = append(deserted, ref)
		}
	}
	return deserted
}

// withdrawDeserted ends the tickets whose callers have not come back. One that is in flight, or
// whose lane cannot be written, comes up again in the next round.
func (g *Gateway) withdrawDeserted() {
	reason := "its caller hung up and did not come back within " + api.HangUpGrace.String()
	for _, ref := range g.callers.sweep(g.now()) {
		if r := g.runners.get(ref.Lane); r != nil && r.lane() != nil {
			r.post(&order{decide: func(d *draft) error {
				if !g.callers.deserted(ref) {
					return nil
				}
				return d.do(lanes.HangUp{Ticket: ref.Ticket, Reason: reason})
			}})
		}
	}
}

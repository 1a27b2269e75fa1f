package gateway

import (
	"context"
	"sync"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Delivery lets a door take back the final answers of one request if they did not reach the agent,
// so that a retry can still join their tickets. An answer counts as delivered from the moment that
// the gateway returns it, because the agent's next call can come before the door's write returns.
type Delivery struct {
	// Listening is for a door whose contexts do not end when the caller leaves. It must be quick.
	Listening func() bool

	mu      sync.Mutex
	callers *callers
	taken   []*candidate
	failed  bool
}

type deliveryKey struct{}

// WithDelivery returns the context for one request to the gateway, and the request's Delivery.
func WithDelivery(ctx context.Context) (context.Context, *Delivery) {
	d := new(Delivery)
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// reachable reports whether a request's caller is still there to be answered.
func reachable(ctx context.Context) bool {
	d, _ := ctx.Value(deliveryKey{}).(*Delivery)
	return ctx.Err() == nil && (d == nil || d.Listening == nil || d.Listening())
}

// Matters reports whether a failure would change what a repeat gets.
func (d *Delivery) Matters() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.taken) > 0
}

// Failed says that the agent does not get this request's answer.
func (d *Delivery) Failed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failed = true; len(d.taken) == 0 {
		return
	}
	d.callers.mu.Lock()
	defer d.callers.mu.Unlock()
	for _, c := range d.taken {
		d.callers.unanswered.add(c)
	}
	d.taken = nil
}

func (d *Delivery) add(c *callers, t *lanes.Ticket) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failed {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	d.callers, d.taken = c, append(d.taken, c.unanswered.answer(t)...)
}

// deliver returns a ticket's card, and notes it if that gives an agent the final answer to a write.
func (g *Gateway) deliver(ctx context.Context, id *identity, l *lanes.Lane, t *lanes.Ticket) api.Ticket {
	if id.Name == t.Caller() && !t.State.Open() && !t.Accepted.Read && reachable(ctx) {
		g.recall(ctx, t.Accepted.Lane)
		d, ok := ctx.Value(deliveryKey{}).(*Delivery)
		if !ok {
			d = new(Delivery)
		}
		d.add(&g.callers, t)
	}
	return projections.Card(l, t, g.stopped())
}

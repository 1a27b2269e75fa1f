package waiters

import (
	"context"
	"sync"

	"github.com/inturn-gateway/inturn/lanes"
)

// Delivery lets a front end take back the final answers of one request if they did not reach the
// agent, so that a retry can still join their tickets. An answer counts as delivered from the moment
// that the gateway returns it, because the agent's next call can come before the front end's write returns.
type Delivery struct {
	// Listening is for a front end whose contexts do not end when the caller leaves. It must be quick.
	Listening func() bool

	mu       sync.Mutex
	tracker  *Tracker
	answered []*candidate
	failed   bool
}

type deliveryKey struct{}

// WithDelivery returns the context for one request to the gateway, and the request's Delivery.
func WithDelivery(ctx context.Context) (context.Context, *Delivery) {
	d := new(Delivery)
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// Connected reports whether a request's caller is still there to be answered.
func Connected(ctx context.Context) bool {
	d, _ := ctx.Value(deliveryKey{}).(*Delivery)
	return ctx.Err() == nil && (d == nil || d.Listening == nil || d.Listening())
}

// Matters reports whether a failure would change what a repeat gets.
func (d *Delivery) Matters() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.answered) > 0
}

// Failed says that the agent does not get this request's answer.
func (d *Delivery) Failed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failed = true; len(d.answered) == 0 {
		return
	}
	d.tracker.addAll(d.answered)
	d.answered = nil
}

// Delivered notes that the request of ctx gives an agent the final answer to a write. From then on
// no repeat joins that ticket, unless the request's Delivery fails.
func (tr *Tracker) Delivered(ctx context.Context, t *lanes.Ticket) {
	d, ok := ctx.Value(deliveryKey{}).(*Delivery)
	if !ok {
		d = new(Delivery)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failed {
		return
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	d.tracker, d.answered = tr, append(d.answered, tr.unanswered.answer(t)...)
}

func (tr *Tracker) addAll(candidates []*candidate) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, c := range candidates {
		tr.unanswered.add(c)
	}
}

package engine

import (
	"context"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// AwaitSettled returns when a ticket is final or unknown, when ctx ends, or when the engine has drained.
func (e *Engine) AwaitSettled(ctx context.Context, ref api.Ref) {
	e.await(ctx, e.Closing(), ref, lanes.State.Settled)
}

// await returns when a ticket has left its lane or done accepts its state, or when ctx or stop ends.
// It looks again each time that the ticket settles.
func (e *Engine) await(ctx context.Context, stop <-chan struct{}, ref api.Ref, done func(lanes.State) bool) {
	w, _ := e.pin(ctx, ref.Lane) // whoever looks at the ticket next meets the error
	if w == nil {
		return
	}
	defer w.unpin()
	for {
		settled, t := w.nextSettled(ref.Ticket)
		if t == nil || done(t.State) {
			return
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return
		case <-stop:
			return
		}
	}
}

// nextSettled returns a channel that is closed when an open ticket next settles, and the ticket as
// it stands. For a ticket that is not open it returns neither.
func (w *writer) nextSettled(number uint64) (<-chan struct{}, *lanes.Ticket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.lane().Ticket(number)
	if t == nil {
		return nil, nil
	}
	if w.settled[number] == nil {
		w.settled[number] = make(chan struct{})
	}
	return w.settled[number], t
}

// notifySettled needs w.mu.
func (w *writer) notifySettled(number uint64) {
	if settled := w.settled[number]; settled != nil {
		close(settled)
		delete(w.settled, number)
	}
}

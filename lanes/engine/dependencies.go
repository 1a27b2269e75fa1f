package engine

import (
	"context"
	"fmt"

	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// awaitDependencies waits for the tickets that t comes after, and then unblocks it or cancels it.
func (w *writer) awaitDependencies(t *lanes.Ticket) {
	e := w.engine
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	e.Go(func() { // stop waiting once t itself has ended
		e.await(ctx, nil, projections.Ref(t), lanes.State.Settled)
		cancel()
	})
	after := t.Admission().After
	failures := make(chan string, len(after))
	for _, ref := range after {
		e.Go(func() { failures <- e.awaitSuccess(ctx, ref) })
	}
	for range after {
		select {
		case <-ctx.Done():
			return
		case why := <-failures:
			if why != "" {
				if ctx.Err() == nil {
					w.doWithRetry(Command(lanes.Withdraw{Ticket: t.Number, Reason: why}))
				}
				return
			}
		}
	}
	w.doWithRetry(&Request{Decide: func(*Tx) error {
		delete(w.blocked, t.Number)
		return nil
	}})
}

// awaitSuccess returns "" once a ticket has succeeded, and otherwise why it never will.
func (e *Engine) awaitSuccess(ctx context.Context, name string) string {
	ref, _ := api.ParseRef(name) // checked when the ticket was accepted
	for {
		e.await(ctx, nil, ref, func(s lanes.State) bool { return !s.Open() })
		switch _, t, err := e.Ticket(ctx, ref); {
		case ctx.Err() != nil:
			return "the wait was given up"
		case err != nil || t != nil && t.State.Open(): // its lane could not be read
			clock.Sleep(ctx, retryDelay)
		case t == nil:
			return fmt.Sprintf("it comes after %s, which the log has lost", ref)
		case t.State != lanes.Succeeded:
			return fmt.Sprintf("it comes after %s, which is %s", ref, t.State)
		default:
			return ""
		}
	}
}

package gateway

import (
	"fmt"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// followAfter waits for the tickets that t comes after, and then lets it go or cancels it.
func (r *runner) followAfter(t *lanes.Ticket) {
	wait := newLifetime(r.g.life)
	defer wait.end()
	r.g.chores.start(func() { // stop following once t itself has ended
		r.g.await(wait, r.g.life, api.Ref{Lane: r.name, Ticket: t.Number}, true)
		wait.end()
	})
	after := t.Admission().After
	objections := make(chan string, len(after))
	for _, ref := range after {
		r.g.chores.start(func() { objections <- r.g.awaitSuccess(wait, ref) })
	}
	for range after {
		select {
		case <-wait.Done():
			return
		case why := <-objections:
			if why != "" {
				if wait.Err() == nil {
					r.insist(command(lanes.Withdraw{Ticket: t.Number, Reason: why}))
				}
				return
			}
		}
	}
	r.insist(&order{decide: func(*draft) error {
		delete(r.blocked, t.Number)
		return nil
	}})
}

// awaitSuccess returns "" once a ticket has succeeded, and otherwise why it never will.
func (g *Gateway) awaitSuccess(wait lifetime, name string) string {
	ref, _ := api.ParseRef(name) // checked when the ticket was accepted
	for {
		g.await(wait, g.life, ref, false)
		switch _, t, err := g.lookup(wait, ref); {
		case wait.Err() != nil:
			return "the wait was given up"
		case err != nil:
			wait.sleep(retryDelay)
		case t == nil:
			return fmt.Sprintf("it comes after %s, which the log has lost", ref)
		case t.State != lanes.Succeeded:
			return fmt.Sprintf("it comes after %s, which is %s", ref, t.State)
		default:
			return ""
		}
	}
}

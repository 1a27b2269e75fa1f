package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const (
	workers     = 6
	callTimeout = 2 * time.Second
	// The pause keeps a history small enough to check, and leaves the machine to the nodes.
	workerPause = 15 * time.Millisecond
)

// load is agents and reviewers who call any node at random.
type load struct {
	*trio
	history
	round    atomic.Int64 // each has lanes of its own, since a fault may leave one held
	finished atomic.Int64 // tickets that were submitted and decided
	tickets  sync.Map     // key → the ticket that was acknowledged
	spared   atomic.Pointer[node]

	ending  atomic.Bool
	running sync.WaitGroup
}

func startLoad(c *trio) *load {
	l := &load{trio: c, history: history{began: time.Now()}}
	for worker := range workers {
		l.running.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			pick := func() *node { return l.pick(random, worker == 0) }
			for i := 0; !l.ending.Load(); i++ {
				l.oneTicket(pick, fmt.Sprintf("r%d-%d", l.round.Load(), worker%2), fmt.Sprintf("w%d-%d", worker, i), random.IntN(4) == 0)
				time.Sleep(workerPause)
			}
		})
	}
	c.Cleanup(l.end)
	return l
}

func (l *load) end() {
	l.ending.Store(true)
	l.running.Wait()
}

// pick avoids the node under a fault, so that the load goes on. The stubborn worker does not.
func (l *load) pick(random *rand.Rand, stubborn bool) *node {
	for {
		if n := l.nodes[random.IntN(len(l.nodes))]; stubborn || n != l.spared.Load() {
			return n
		}
	}
}

// oneTicket submits a call, has one or two reviewers decide it at once, and looks at it.
func (l *load) oneTicket(pick func() *node, lane, key string, contested bool) {
	ticket := l.submit(pick, lane, key)
	l.settle(pick, ticket, contested)
	l.finished.Add(1)
}

func (l *load) submit(pick func() *node, lane, key string) (ticket api.Ticket) {
	for called := time.Now(); l.mayGoOn(called); {
		err := l.try(callTimeout, func(ctx context.Context) (err error) {
			ticket, err = pick().agent.Submit(ctx, request("asked", lane, key), client.SubmitOptions{})
			return err
		})
		if err == nil {
			l.add(called, step{verb: submit, lane: lane, ticket: ticket.Ticket})
			l.tickets.Store(key, ticket)
			break
		}
	}
	return ticket
}

func (l *load) settle(pick func() *node, ticket api.Ticket, contested bool) {
	began := time.Now()
	for seen := undecided; seen == undecided && l.mayGoOn(began); seen = l.look(pick(), ticket, callTimeout) {
		var reviewers sync.WaitGroup
		if rival := pick(); contested {
			reviewers.Go(func() { l.decide(rival.reviewer.Reject, rejected, ticket) })
		}
		l.decide(pick().reviewer.Approve, approved, ticket)
		reviewers.Wait()
	}
}

// mayGoOn fails the test when a call has been repeated for so long that the cluster must be stuck.
func (l *load) mayGoOn(began time.Time) bool {
	if time.Since(began) > 2*rig.Patience {
		l.Errorf("no node has taken a call for %s", 2*rig.Patience)
	}
	return l.Context().Err() == nil && !l.Failed()
}

// look gives undecided if no answer comes.
func (l *load) look(at *node, ticket api.Ticket, patience time.Duration) verdict {
	called, seen := time.Now(), undecided
	_ = l.try(patience, func(ctx context.Context) error {
		now, err := at.agent.Ticket(ctx, ticket.Ref, 0)
		if err == nil {
			seen = verdictOf(now.State)
			l.add(called, step{verb: look, lane: ticket.Lane, ticket: ticket.Ticket, verdict: seen})
		}
		return err
	})
	return seen
}

func (l *load) decide(ask func(context.Context, string, api.Decision) (api.Ticket, error), v verdict, ticket api.Ticket) {
	called, s := time.Now(), step{verb: decide, lane: ticket.Lane, ticket: ticket.Ticket, verdict: v}
	err := l.try(callTimeout, func(ctx context.Context) error {
		_, err := ask(ctx, ticket.Ref, api.Decision{})
		if s.refused = statusOf(err) == http.StatusConflict; s.refused {
			return nil
		}
		return err
	})
	if unsent, ok := errors.AsType[*client.ConnectionError](err); !ok || unsent.MayHaveArrived {
		s.lost = err != nil
		l.add(called, s)
	}
}

// try makes one call. Only a failure that says to try again is in order.
func (l *load) try(patience time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(l.Context(), patience)
	defer cancel()
	err := call(ctx)
	if err != nil {
		if !client.Temporary(err) {
			l.Errorf("a call was refused with status %d: %v", statusOf(err), err)
		}
		time.Sleep(10 * workerPause)
	}
	return err
}

func statusOf(err error) int {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status
	}
	return 0
}

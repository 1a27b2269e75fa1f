package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const (
	// killsPerFolder keeps the log, which is verified whole after every kill, short.
	killsPerFolder = 25
	workers        = 8
)

func TestKillsUnderLoadLoseNothing(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("INTURN_SOAK_KILLS"), "6"))
	if err != nil {
		t.Fatalf("INTURN_SOAK_KILLS must be a number: %v", err)
	}
	perFolder := min(killsPerFolder, (kills+1)/2) // at least one folder for each channel
	for first := 0; first < kills; first += perFolder {
		t.Run(fmt.Sprint("seed", first), func(t *testing.T) {
			l := &load{
				world: alone(t, setup{ssh: first/perFolder%2 == 1}),
				acked: map[string]ack{}, touched: map[string]bool{},
			}
			random := rand.New(rand.NewPCG(uint64(first), 0))
			rounds, unknowns := min(perFolder, kills-first), 0
			for round := range rounds {
				l.runAndKill(round, 1+random.IntN(40), round == rounds-1)
				l.wantSoundLog()
				l.must(l.Start(t.Context()))
				unknowns += l.drain()
				for _, lane := range slices.Sorted(maps.Keys(l.touched)) {
					l.check(lane)
				}
				l.checkSuccesses()
				if t.Failed() {
					t.Fatalf("after kill %d", round+1)
				}
			}
			t.Logf("kills=%d acknowledged=%d told=%d arrivals=%d unknown=%d", rounds, len(l.acked), len(l.told), len(l.target.Arrivals()), unknowns)
		})
	}
}

// load is agents and a reviewer at work, and all that the gateway has acknowledged to them.
type load struct {
	*world
	mu      sync.Mutex
	acked   map[string]ack // by ref
	touched map[string]bool
	told    []success // to the clients that retry
}

type ack struct {
	api.Ticket             // as it was accepted
	decision   events.Kind // if one was acknowledged
}

// runAndKill kills the gateway once it has acknowledged so many tickets. With duringPublish, the load
// then thins out until the store publishes records to the lanes' streams.
func (l *load) runAndKill(round, tickets int, duringPublish bool) {
	var running sync.WaitGroup
	reached := make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	goal := len(l.acked) + tickets
	for worker := range workers {
		running.Go(func() {
			defer reach()
			lane := fmt.Sprint("doc", worker%3)
			if worker == 0 {
				lane = fmt.Sprint("new", round) // so that kills also meet a lane being made
			}
			for call := worker; ; call++ {
				count, err := l.call(lane, fmt.Sprintf("%d-%d-%d", round, worker, call), call)
				if err != nil {
					if _, gone := errors.AsType[*client.ConnectionError](err); !gone {
						l.t.Error(err)
					}
					return
				}
				if count >= goal {
					reach()
					time.Sleep(100 * time.Millisecond)
				}
			}
		})
	}
	retrying, stopRetrying := context.WithCancel(l.t.Context())
	toldBefore := l.successes()
	for i, write := range l.retryingClients() {
		running.Go(func() { l.keepRetrying(retrying, rand.New(rand.NewPCG(uint64(round), uint64(i))), write) })
	}
	defer running.Wait()
	defer stopRetrying()
	defer l.Kill()
	<-reached
	l.await("the clients that retry to hear of successes", func() bool { return l.successes() >= toldBefore+5 })
	if duringPublish {
		before := l.publishedBytes()
		l.await("records to reach a lane's stream", func() bool { return l.publishedBytes() != before })
	}
}

// call submits a call and, but for every fourth, decides it. It returns the count of tickets.
func (l *load) call(lane, payload string, n int) (int, error) {
	l.mu.Lock()
	l.touched[lane] = true
	l.mu.Unlock()
	action, decision, decide := "ask", events.Approved, l.reviewer().Approve
	switch n % 4 {
	case 0:
		action = "allow"
	case 1:
		decision, decide = events.Rejected, l.reviewer().Reject
	}
	ticket, err := l.agent().Submit(l.t.Context(), l.request(action, lane, payload), noWait)
	if err != nil {
		return 0, err
	}
	l.record(ack{Ticket: ticket}, true)
	if action == "ask" {
		if _, err := decide(l.t.Context(), ticket.Ref, api.Decision{Digest: ticket.Digest}); err != nil {
			return 0, err
		}
	}
	return l.record(ack{ticket, decision}, false), nil
}

func (l *load) record(a ack, fresh bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, seen := l.acked[a.Ref]; seen && fresh {
		l.t.Errorf("%s was handed out twice", a.Ref)
	}
	l.acked[a.Ref] = a
	return len(l.acked)
}

// drain empties every lane, and returns how many unknowns it resolved by the target's log. It
// cancels what is pending, so that it cannot make up for a decision that was lost.
func (l *load) drain() (unknowns int) {
	l.await("the lanes to drain", func() bool {
		cards, err := l.Cards(l.t.Context(), "")
		l.must(err)
		for _, card := range cards {
			switch card.State {
			case lanes.Pending:
				_, err = l.reviewer().Cancel(l.t.Context(), card.Ref, api.Decision{})
			case lanes.Approved:
				if card.Lane == retryLane { // it may wait for a caller that has gone, or be sent first
					_, _ = l.reviewer().Cancel(l.t.Context(), card.Ref, api.Decision{})
				}
			case lanes.Unknown:
				unknowns++
				finding := api.Resolution{As: events.NotApplied, Reason: "by the arrival log"}
				if slices.Contains(l.target.Tickets(card.Lane), card.Ticket) {
					finding.As = events.Applied
				}
				_, err = l.reviewer().Resolve(l.t.Context(), card.Ref, finding)
			}
			l.must(err)
		}
		return len(cards) == 0
	})
	return unknowns
}

// check holds a lane's journal against the acknowledgements and against the target.
func (l *load) check(lane string) {
	recorded, inDoubt := map[string]bool{}, map[uint64]bool{}
	var applied []uint64
	for _, e := range l.journal(lane) {
		recorded[fmt.Sprint(e.Ticket, " ", e.Event)] = true
		inDoubt[e.Ticket] = inDoubt[e.Ticket] || e.Outcome == events.Unknown
		if e.Event == events.Accepted {
			recorded[fmt.Sprint(e.Ticket, " ", e.Digest)] = true
		}
		if e.Outcome == events.Succeeded || e.Resolution == events.Applied {
			applied = append(applied, e.Ticket)
		}
	}
	for _, a := range l.acked {
		for _, fact := range []string{a.Digest, string(cmp.Or(a.decision, events.Accepted))} {
			if a.Lane == lane && !recorded[fmt.Sprint(a.Ticket.Ticket, " ", fact)] {
				l.t.Errorf("%s: %s was acknowledged and is not in the journal", a.Ref, fact)
			}
		}
	}
	var last uint64
	for _, arrival := range l.target.Arrivals() {
		if arrival.Lane != lane {
			continue
		}
		a, known := l.acked[ref(lane, int(arrival.Ticket))]
		switch {
		case arrival.Ticket <= last || arrival.Overlapped:
			l.t.Errorf("after ticket %d came %v", last, arrival)
		case !recorded[fmt.Sprint(arrival.Ticket, " ", events.Dispatched)]:
			l.t.Errorf("sent and not recorded: %v", arrival)
		case inDoubt[arrival.Ticket] && l.setup.ssh && strings.HasPrefix(a.Request.Stdin, payload(arrival)):
			// A command starts before its stdin is sent, so a kill can cut that short.
		case known && a.Request.Body+a.Request.Stdin != payload(arrival):
			l.t.Errorf("accepted as %+v, arrived as %v", a.Request, arrival)
		}
		last = arrival.Ticket
	}
	l.equal("the arrivals in "+lane+" against the journal", l.target.Tickets(lane), applied)
}

package cluster

import (
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var faults = []struct {
	name   string
	strike func(*node) (heal func())
}{{"kill", (*node).kill}, {"freeze", (*node).freeze}, {"partition", (*node).partition}}

// A round is one fault. The first three strike the active node, and later ones each node in turn.
func TestThePromisesOutlastFaults(t *testing.T) {
	t.Parallel()
	rounds := len(faults)
	if text := os.Getenv("INTURN_SOAK_ROUNDS"); text != "" {
		var err error
		rounds, err = strconv.Atoi(text)
		check(t, err)
	}
	c := startTrio(t)
	c.target.Handle(func(target.Arrival) target.Answer {
		time.Sleep(workerPause / 2) // so that faults find calls in flight
		return target.Answer{}
	})
	l := startLoad(c)
	l.progress()
	for round := range rounds {
		active, fault := c.whole(), faults[round%len(faults)]
		victim := active
		if turn := round / len(faults); turn%2 == 1 {
			victim = c.nodes[turn/2%len(c.nodes)]
		}
		l.round.Store(int64(round / 2))
		l.progress()
		survivor := func() *node { return victim.others()[0] }
		witness := l.submit(survivor, "witness", "witness-"+strconv.Itoa(round))

		struck := time.Now()
		heal := fault.strike(victim)
		l.spared.Store(victim)
		func() {
			defer heal()
			// The victim is asked about a decision that it cannot have heard of, and may say nothing.
			l.settle(survivor, witness, false)
			l.look(victim, witness, callTimeout/8)
			c.settled(victim.others()...)
			l.progress()
			t.Logf("round %d: %s %s (active: %s); calls went on after %s", round+1, fault.name, victim.name, active.name, time.Since(struck).Round(time.Millisecond))
		}()
		l.look(victim, witness, callTimeout)
		l.spared.Store(nil)
	}
	c.whole()
	l.end()
	l.checkTickets(c.resolveAll())
	if result := porcupine.CheckOperationsTimeout(laneModel, l.steps, 5*time.Minute); result != porcupine.Ok {
		t.Errorf("the history of %d steps is not shown to be linearizable: %s", len(l.steps), result)
	}
	t.Logf("%d tickets, %d steps, %d arrivals", l.finished.Load(), len(l.steps), len(c.target.Arrivals()))

	for _, n := range c.nodes {
		n.kill()
		n.run("audit", "verify", "data")
	}
}

func (l *load) progress() {
	l.Helper()
	goal := l.finished.Load() + 5*workers
	l.await("the load to go on", func() bool { return l.finished.Load() >= goal })
}

// resolveAll does what a reviewer would, until no ticket is open: it looks at the target, and
// resolves what is unknown. It returns the arrivals by their keys.
func (c *trio) resolveAll() map[string]target.Arrival {
	arrived := func() map[string]target.Arrival {
		byKey := map[string]target.Arrival{}
		for _, a := range c.target.Arrivals() {
			byKey[string(a.Body)] = a
		}
		return byKey
	}
	reviewer := c.client(reviewerToken, c.nodes...)
	for done, head := false, ""; !done; {
		c.await("the open tickets after "+head+" to end", func() bool {
			page, err := reviewer.Cards(c.Context(), "", api.Page{Limit: 1})
			if done = err == nil && len(page.Cards) == 0; done || err != nil {
				return done
			}
			card := page.Cards[0]
			if card.State == lanes.Unknown {
				as := events.NotApplied
				if _, ok := arrived()[card.Key]; ok {
					as = events.Applied
				}
				_, _ = reviewer.Resolve(c.Context(), card.Ref, api.Resolution{As: as, Reason: "looked at the target"}) // or again
			}
			moved := card.Ref != head
			head = card.Ref
			return moved
		})
	}
	return arrived()
}

func (l *load) checkTickets(arrived map[string]target.Arrival) {
	last := map[string]uint64{}
	for _, a := range l.target.Arrivals() {
		if a.Ticket <= last[a.Lane] || a.Overlapped {
			l.Errorf("after ticket %d came %s", last[a.Lane], a)
		}
		if _, acknowledged := l.tickets.Load(string(a.Body)); !acknowledged || arrived[string(a.Body)].Seq != a.Seq {
			l.Errorf("this came twice, or was never asked for: %s", a)
		}
		last[a.Lane] = a.Ticket
	}
	agent, resolved := l.client(agentToken, l.nodes...), 0
	for key, value := range l.tickets.Range {
		then, called := value.(api.Ticket), time.Now()
		var now api.Ticket
		l.await("ticket "+then.Ref, func() bool {
			var err error
			now, err = agent.Ticket(l.Context(), then.Ref, 0)
			return err == nil
		})
		l.add(called, step{verb: look, lane: now.Lane, ticket: now.Ticket, verdict: verdictOf(now.State)})
		if a, sent := arrived[key.(string)]; now.Key != key || sent != (now.State == lanes.Succeeded) || sent && a.Ticket != now.Ticket {
			l.Errorf("%s was acknowledged for %s, and is %s for %s; it arrived: %t", then.Ref, key, now.State, now.Key, sent)
		}
		if now.Resolution != nil {
			resolved++
		}
	}
	l.Logf("%d tickets were unknown and had to be resolved", resolved)
}

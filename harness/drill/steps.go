package drill

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// quiet is how long a gateway is given to send what it must not.
const quiet = 100 * time.Millisecond

func (s *stage) step(do func() error) {
	if s.err == nil {
		s.err = do()
	}
}

// inOrder starts the second agent once the first has its ticket.
func (s *stage) inOrder(first, second string) {
	for i, agent := range []string{first, second} {
		s.spawn(agent)
		if card := s.awaitCard(agent); s.err == nil && card.Ticket != uint64(i+1) {
			s.err = fmt.Errorf("%s made call %d and got %s", agent, i+1, card.Ref)
		}
	}
}

// together starts the agents a gap apart, B first if it is negative, and lets the gateway choose
// their order.
func (s *stage) together(gap time.Duration) {
	first, second := rig.AgentA, rig.AgentB
	if gap < 0 {
		first, second = second, first
	}
	s.spawn(first)
	time.Sleep(gap.Abs())
	s.spawn(second)
	s.awaitCard(first)
	s.awaitCard(second)
}

func (s *stage) spawn(name string) {
	s.step(func() error {
		args, err := s.subject.channel().command(s.subject, name)
		if err != nil {
			return err
		}
		agent, err := s.gateway.Spawn(s.ctx, name, args...)
		if err == nil {
			s.agents[name] = agent
		}
		return err
	})
}

func (s *stage) awaitCard(agent string) (card api.Ticket) {
	s.step(func() (err error) {
		card, err = s.gateway.AwaitCard(s.ctx, "", agent, s.agents[agent])
		s.lane = cmp.Or(s.lane, card.Lane)
		if err == nil && (card.Lane != s.lane || card.Action != s.subject.Name) {
			err = fmt.Errorf("the call of %s became %s, of the action %q", agent, card.Ref, card.Action)
		}
		return err
	})
	return card
}

func (s *stage) await(what string, done func() bool) {
	s.step(func() error { return rig.Await(s.ctx, what, func() (bool, error) { return done(), nil }) })
}

func (s *stage) awaitArrival() {
	s.await("a call to arrive", func() bool { return len(s.standIn.Arrivals()) > 0 })
}

func (s *stage) awaitAgent(name string) {
	s.await(name+" to get its answer", func() bool { return s.agents[name].Ended() })
}

// decide has one reviewer act on a ticket.
func (s *stage) decide(verb, reviewer string, ticket uint64, act func(c *client.Client, ref string) (api.Ticket, error)) {
	s.step(func() error {
		ref := api.Ref{Lane: s.lane, Ticket: ticket}.String()
		if _, err := act(s.gateway.Client(reviewer), ref); err != nil {
			return fmt.Errorf("%s %s: %w", verb, ref, err)
		}
		return nil
	})
}

func (s *stage) approve(ticket uint64) {
	for _, voter := range s.subject.voters() {
		s.decide("approve", voter, ticket, func(c *client.Client, ref string) (api.Ticket, error) {
			card, err := s.awaitTicket(c, ref, "its preview", func(card api.Ticket) bool { return !card.Previewing })
			if err != nil {
				return card, err
			}
			return c.Approve(s.ctx, ref, api.Decision{Digest: card.Digest})
		})
	}
}

func (s *stage) awaitTicket(c *client.Client, ref, what string, done func(api.Ticket) bool) (card api.Ticket, _ error) {
	err := rig.Await(s.ctx, what, func() (_ bool, err error) {
		card, err = c.Ticket(s.ctx, ref, 0)
		return done(card), err
	})
	return card, err
}

// awaitReopened also returns if the ticket was sent instead, which the next expect reports.
func (s *stage) awaitReopened(ticket uint64) {
	s.decide("watch", s.subject.voters()[0], ticket, func(c *client.Client, ref string) (api.Ticket, error) {
		return s.awaitTicket(c, ref, "it to be reopened", func(card api.Ticket) bool { return card.State != lanes.Approved })
	})
}

func (s *stage) reject(ticket uint64) {
	s.decide("reject", s.subject.voters()[0], ticket, func(c *client.Client, ref string) (api.Ticket, error) {
		return c.Reject(s.ctx, ref, api.Decision{})
	})
}

func (s *stage) cancel(ticket uint64) {
	s.decide("cancel", s.subject.voters()[0], ticket, func(c *client.Client, ref string) (api.Ticket, error) {
		return c.Cancel(s.ctx, ref, api.Decision{})
	})
}

func (s *stage) resolve(ticket uint64) {
	s.decide("resolve", s.subject.voters()[0], ticket, func(c *client.Client, ref string) (api.Ticket, error) {
		return c.Resolve(s.ctx, ref, api.Resolution{As: events.Applied, Reason: "it is in the arrival log"})
	})
}

// expect records the cards and the arrivals at a moment when the lane must stand still.
func (s *stage) expect(moment string, arrived []uint64, cards ...string) {
	s.step(func() error {
		time.Sleep(quiet)
		open, err := s.gateway.Cards(s.ctx, s.lane)
		if err != nil {
			return err
		}
		seen := view{Moment: moment, Cards: open, Arrived: ticketsOf(s.standIn.Arrivals())}
		s.records.views = append(s.records.views, seen)
		if !slices.Equal(seen.Standings(), cards) || !slices.Equal(seen.Arrived, arrived) {
			return fmt.Errorf("when %s, the cards were %q and the target had %v; they must be %q and %v",
				moment, seen.Standings(), seen.Arrived, cards, arrived)
		}
		return nil
	})
}

// finish waits for the agents, and expects an empty lane and these arrivals in all.
func (s *stage) finish(arrived ...uint64) {
	s.awaitAgent(rig.AgentA)
	s.awaitAgent(rig.AgentB)
	s.expect("both agents had their answers", arrived)
}

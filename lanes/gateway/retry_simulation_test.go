package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// TestSimulationOfRetries has clients repeat one keyless write, as /t/ and MCP submit it, while they
// hang up, lose answers and see the gateway crash.
func TestSimulationOfRetries(t *testing.T) {
	forSeeds(t, func(w *world, random *rand.Rand) {
		s := retrySimulation{world: w, random: random, told: map[string]bool{}, arrivals: map[string]int{}, clients: []*simulatedClient{
			{agent: &w.a, lane: "doc-1", action: "ask", options: asTool, alone: true},
			{agent: &w.b, lane: "doc-1", action: "allow", options: asModel, alone: true},
			{agent: &w.a, lane: "doc-2", action: "allow", options: asTool},
			{agent: &w.a, lane: "doc-2", action: "allow", options: asModel},
		}}
		for range stepsPerSeed {
			s.step()
			s.checkArrivals()
		}
		s.hangUpAll()
		if len(s.told) == 0 {
			t.Error("no client was ever told of a success")
		}
	})
}

type retrySimulation struct {
	*world
	random   *rand.Rand
	clients  []*simulatedClient
	told     map[string]bool // the tickets whose success a client has heard
	arrivals map[string]int  // by lane, how many have been checked
}

// simulatedClient makes the same write again and again. It is a retry until the client has heard how it ended.
type simulatedClient struct {
	agent        *gateway.Caller
	lane, action string
	options      gateway.SubmitOptions
	alone        bool // no other client of its agent writes to its lane

	request  *request // under way, or answered and not yet read
	owed     string   // the ticket whose final answer it has not heard
	mustJoin bool     // the request is a retry that has to get the owed ticket
}

func (s *retrySimulation) step() {
	c := s.clients[s.random.IntN(len(s.clients))]
	switch roll := s.random.IntN(100); {
	case roll < 1:
		s.hangUpAll()
		s.crash(true)
		s.start()
	case roll < 4:
		s.jump(time.Duration(s.random.IntN(90)) * time.Second)
	case roll < 40:
		s.advance(c.lane)
	case c.request == nil:
		s.call(c)
	case roll < 55:
		s.hangUp(c)
	case ended(c.request):
		s.hear(c)
	}
	s.pass(100 * time.Millisecond)
}

func ended(r *request) bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// advance does for a lane's head what the reviewer or the target would do next.
func (s *retrySimulation) advance(lane string) {
	cards := ok(s.Cards(s.Context(), s.lead, lane, api.Page{})).Cards
	if len(cards) == 0 {
		return
	}
	switch head := cards[0]; head.State {
	case lanes.Pending:
		ok(s.Approve(s.Context(), s.lead, head.Ref, api.Decision{}))
	case lanes.Dispatched:
		s.targets.answer(lane, events.Evidence{Outcome: events.Succeeded})
	case lanes.Unknown:
		ok(s.Resolve(s.Context(), s.lead, head.Ref, api.Resolution{As: events.Applied, Reason: "it arrived"}))
	}
}

func (s *retrySimulation) call(c *simulatedClient) {
	c.mustJoin = false
	if c.owed != "" && c.alone {
		t := s.ticket(c.owed)
		c.mustJoin = t.State.Open() || t.State == lanes.Succeeded && s.now().Sub(s.closedAt(t)) < time.Minute
	}
	c.request = s.begin(*c.agent, post("/"+c.action+"/"+c.lane[len("doc-"):]), c.options)
}

func (s *retrySimulation) closedAt(t api.Ticket) time.Time {
	all := s.activity(api.ActivityQuery{Lane: t.Lane})
	all = slices.DeleteFunc(all, func(e api.Event) bool { return e.Ticket != t.Ticket })
	return all[len(all)-1].Time
}

// end takes the ticket that the gateway gave a client's request, whether or not the client hears it.
func (s *retrySimulation) end(c *simulatedClient) api.Ticket {
	<-c.request.done
	ticket := ok(c.request.ticket, c.request.err)
	if c.mustJoin && ticket.Ref != c.owed {
		s.Fatalf("a retry of %s got %s, so one write is sent twice", c.owed, ticket.Ref)
	}
	if c.alone && c.owed != "" && ticket.Ticket < s.ticket(c.owed).Ticket {
		s.Fatalf("a retry of %s got the earlier %s, so a write is dropped", c.owed, ticket.Ref)
	}
	c.request, c.owed = nil, ticket.Ref
	return ticket
}

// hangUp ends a request. If the answer was already on its way, it is lost.
func (s *retrySimulation) hangUp(c *simulatedClient) {
	c.request.hangUp()
	c.request.delivery.Failed()
	s.end(c)
}

func (s *retrySimulation) hangUpAll() {
	for _, c := range s.clients {
		if c.request != nil {
			s.hangUp(c)
		}
	}
}

func (s *retrySimulation) hear(c *simulatedClient) {
	ticket := s.end(c)
	if !ticket.State.Open() {
		c.owed = ""
	}
	if ticket.State != lanes.Succeeded {
		return
	}
	if !slices.Contains(s.targets.arrived(c.lane), arrival{ticket.Ticket, 1}) {
		s.Fatalf("a client was told that %s succeeded, and it never arrived", ticket.Ref)
	}
	if s.told[ticket.Ref] && !ticket.JoinedInDoubt {
		s.Fatalf("two calls were told of the one arrival of %s, so a write is dropped", ticket.Ref)
	}
	s.told[ticket.Ref] = true
}

// checkArrivals finds a call that was sent for a tool that has gone.
func (s *retrySimulation) checkArrivals() {
	tool := s.clients[0]
	arrived := s.targets.arrived(tool.lane)
	for _, a := range arrived[s.arrivals[tool.lane]:] {
		if t := s.ticket(fmt.Sprint(tool.lane, ":", a.Ticket)); t.Caller == tool.agent.Name && tool.request == nil {
			s.Fatalf("%s was sent after its caller hung up", t.Ref)
		}
	}
	s.arrivals[tool.lane] = len(arrived)
}

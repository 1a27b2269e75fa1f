package drill_test

import (
	"context"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// The ways in which a toy gateway can be wrong.
const (
	noFault              = "none"
	sendsOnClick         = "sends-on-click"
	revivesCancelled     = "revives-cancelled"
	releasesAfterUnknown = "releases-after-unknown"
)

// toy is a gateway of one lane, in memory, with as much of the API as the drill uses. It routes and
// sends with the real packages, and its journal is honest about its fault.
type toy struct {
	fault  string
	config *config.Config
	set    *channels.Set

	mu      sync.Mutex
	tickets []*toyTicket
	journal []api.Event
}

type toyTicket struct {
	api.Ticket
	plan    routing.Plan
	revived bool
}

func (g *toy) submit(caller string, request *api.Request) (*toyTicket, error) {
	plan, err := g.config.Route(request)
	if err != nil {
		return nil, err
	}
	ref := api.Ref{Lane: plan.Lane, Ticket: uint64(len(g.tickets) + 1)}
	t := &toyTicket{plan: plan, Ticket: api.Ticket{
		Ref: ref.String(), Lane: ref.Lane, Ticket: ref.Ticket, Action: plan.Policy.Action, Caller: caller, Digest: ref.String(),
	}}
	g.tickets = append(g.tickets, t)
	g.record(t, lanes.Pending, api.Event{Event: events.Accepted, Caller: caller, Digest: t.Digest})
	time.AfterFunc(time.Duration(plan.Policy.Expires), func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if t.State == lanes.Pending {
			g.record(t, lanes.Expired, api.Event{Event: events.Expired})
		}
	})
	return t, nil
}

func (g *toy) decide(t *toyTicket, verb string) {
	switch verb {
	case "approve":
		g.record(t, lanes.Approved, api.Event{Event: events.Approved})
	case "reject":
		g.record(t, lanes.Rejected, api.Event{Event: events.Rejected})
	case "cancel":
		t.revived = g.fault == revivesCancelled
		g.record(t, lanes.Cancelled, api.Event{Event: events.Cancelled})
	case "resolve":
		g.record(t, lanes.Succeeded, api.Event{Event: events.Resolved, Resolution: events.Applied})
	}
}

// record changes a ticket, and sends whatever may go now.
func (g *toy) record(t *toyTicket, state api.State, e api.Event) {
	t.State = state
	e.ID, e.Time, e.Lane, e.Position, e.Ticket = ulid.Make().String(), time.Now(), t.Lane, uint64(len(g.journal)+1), t.Ticket.Ticket
	g.journal = append(g.journal, e)

	var head uint64
	for _, t := range g.tickets {
		t.WaitingFor = 0
		switch ready := t.State == lanes.Approved || t.revived; {
		case ready && (head == 0 || g.fault == sendsOnClick):
			t.revived = false
			go g.send(t)
			g.record(t, lanes.Dispatched, api.Event{Event: events.Dispatched, Attempt: 1})
			return
		case t.State == lanes.Approved:
			t.WaitingFor = head
		case head == 0 && t.State.Open() && (t.State != lanes.Unknown || g.fault != releasesAfterUnknown):
			head = t.Ticket.Ticket
		}
	}
}

func (g *toy) send(t *toyTicket) {
	evidence := g.set.Send(context.Background(), channels.Dispatch{
		Lane: t.Lane, Ticket: t.Ticket.Ticket, Attempt: 1, Call: &t.plan.Call, Policy: &t.plan.Policy,
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.record(t, api.State(evidence.Outcome), api.Event{Event: events.Concluded, Outcome: evidence.Outcome})
}

package gateway

import (
	"context"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/timeline"
)

// Story is a ticket with all that has happened to it.
type Story struct {
	Ticket  api.Ticket
	Events  []api.Event // oldest first
	Omitted int         // how many events are left out of the middle of a long story
	Grant   *api.Event  // the one that made the grant which approved it
}

// Story returns a ticket's story. The ticket offers a grant only if approving it would still make one.
func (g *Gateway) Story(ctx context.Context, who Caller, name string) (Story, error) {
	id, err := g.authorize(who, access.Activity)
	if err != nil {
		return Story{}, err
	}
	ticket, err := g.TicketWithOutput(ctx, who, name, 0)
	if err != nil {
		return Story{}, err
	}
	if ticket.Offer != nil && g.sessions.IsOver(ticket.Session) {
		ticket.Offer = nil
	}
	story := Story{Ticket: ticket}
	story.Events, story.Omitted, err = g.freshIndex().TicketEvents(ctx, id.View, api.Ref{Lane: ticket.Lane, Ticket: ticket.Ticket})
	if i := slices.IndexFunc(story.Events, func(e api.Event) bool { return e.Grant != 0 }); i >= 0 {
		story.Grant, err = g.index.EventAt(ctx, id.View, ticket.Lane, story.Events[i].Grant)
	}
	return story, problem.Unreadable(err)
}

// Timeline returns the events of those tickets of a lane that its timeline draws.
func (g *Gateway) Timeline(ctx context.Context, who Caller, lane string) ([]api.Event, error) {
	id, err := g.authorizeIn(who, access.Activity, lane)
	if err != nil {
		return nil, err
	}
	l, err := g.engine.LoadLane(ctx, lane)
	if err != nil {
		return nil, err
	}
	view := g.engine.Summary(l)
	history, err := g.freshIndex().EventsOfTickets(ctx, id.View, lane, timeline.Tickets(view.Head, view.LastTicket))
	return history, problem.Unreadable(err)
}

// PausedBy returns the event that paused a lane, or nil if it is not paused.
func (g *Gateway) PausedBy(ctx context.Context, who Caller, lane string) (*api.Event, error) {
	l := g.engine.Lane(lane)
	id, err := g.authorize(who, access.Activity)
	if err != nil || l == nil || !l.Paused {
		return nil, err
	}
	view := id.View
	if lane == events.ControlLane { // the pause of the gateway is in everyone's lanes
		view = access.Everything()
	}
	pause, err := g.freshIndex().EventAt(ctx, view, lane, l.PausedAt)
	return pause, problem.Unreadable(err)
}

package gateway

import (
	"cmp"
	"context"
	"slices"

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
	if err := g.Authorize(who, access.Activity); err != nil {
		return Story{}, err
	}
	ticket, err := g.Ticket(ctx, who, name, 0)
	if err != nil {
		return Story{}, err
	}
	if ticket.Offer != nil && g.sessions.IsOver(ticket.Session) {
		ticket.Offer = nil
	}
	story := Story{Ticket: ticket}
	story.Events, story.Omitted, err = g.freshIndex().TicketEvents(ctx, api.Ref{Lane: ticket.Lane, Ticket: ticket.Ticket})
	if i := slices.IndexFunc(story.Events, func(e api.Event) bool { return e.Grant != 0 }); i >= 0 {
		story.Grant, err = g.index.EventAt(ctx, ticket.Lane, story.Events[i].Grant)
	}
	return story, problem.Unreadable(err)
}

// Timeline returns the events of those tickets of a lane that its timeline draws.
func (g *Gateway) Timeline(ctx context.Context, who Caller, lane string) ([]api.Event, error) {
	if err := cmp.Or(g.Authorize(who, access.Activity), g.checkLaneExists(lane)); err != nil {
		return nil, err
	}
	l, err := g.engine.LoadLane(ctx, lane)
	if err != nil {
		return nil, err
	}
	view := g.summary(l)
	history, err := g.freshIndex().EventsOfTickets(ctx, lane, timeline.Tickets(view.Head, view.LastTicket))
	return history, problem.Unreadable(err)
}

// PausedBy returns the event that paused a lane, or nil if it is not paused.
func (g *Gateway) PausedBy(ctx context.Context, who Caller, lane string) (*api.Event, error) {
	l := g.engine.Lane(lane)
	if err := g.Authorize(who, access.Activity); err != nil || l == nil || !l.Paused {
		return nil, err
	}
	pause, err := g.freshIndex().EventAt(ctx, lane, l.PausedAt)
	return pause, problem.Unreadable(err)
}

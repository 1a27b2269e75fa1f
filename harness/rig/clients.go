package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// Client returns the client of an agent or a reviewer named in Options. It has no session, and
// serves until the next start.
func (g *Gateway) Client(name string) *client.Client { return g.clients[name] }

func (g *Gateway) connect() (err error) {
	g.clients = map[string]*client.Client{}
	for name, token := range g.tokens {
		if g.clients[name], err = client.New(client.Options{URL: g.URL, Token: token}); err != nil {
			return err
		}
	}
	return nil
}

// Cards returns the open tickets of a lane, in the order in which a reviewer sees them.
func (g *Gateway) Cards(ctx context.Context, lane string) ([]api.Ticket, error) {
	page, err := g.reviewer().Cards(ctx, lane, api.Page{Limit: api.MaxPageSize})
	return page.Cards, err
}

// AwaitCard returns the card of an agent's call, which the process is about to make.
func (g *Gateway) AwaitCard(ctx context.Context, lane, agent string, process *Process) (card api.Ticket, err error) {
	err = Await(ctx, "the card of "+agent, func() (bool, error) {
		cards, err := g.Cards(ctx, lane)
		if i := slices.IndexFunc(cards, func(c api.Ticket) bool { return c.Caller == agent }); i >= 0 {
			card = cards[i]
			return true, nil
		}
		if err == nil && process.Ended() {
			err = fmt.Errorf("%s ended with status %d and has no card: %s", agent, process.Wait(), strings.TrimSpace(process.Stderr()))
		}
		return false, err
	})
	return card, err
}

// Journal returns a lane's events. Activity may trail, so it waits for all that were acknowledged.
func (g *Gateway) Journal(ctx context.Context, lane string) ([]api.Event, error) {
	last, err := g.position(ctx, lane)
	if err != nil || last == 0 {
		return nil, err
	}
	var journal []api.Event
	query := api.ActivityQuery{Lane: lane}
	err = Await(ctx, fmt.Sprintf("position %d of %s in Activity", last, lane), func() (bool, error) {
		page, err := g.reviewer().Activity(ctx, query)
		if err != nil || len(page.Events) == 0 {
			return false, err
		}
		journal = append(journal, page.Events...)
		newest := journal[len(journal)-1]
		query.Cursor = newest.ID
		return newest.Position >= last, nil
	})
	return journal, err
}

// position returns the position of a lane's last event, or 0 if there is no such lane.
func (g *Gateway) position(ctx context.Context, lane string) (uint64, error) {
	for page := (api.Page{}); ; {
		list, err := g.reviewer().Lanes(ctx, page)
		if i := slices.IndexFunc(list.Lanes, func(l api.Lane) bool { return l.Lane == lane }); i >= 0 {
			return list.Lanes[i].Position, nil
		}
		if page.Cursor = list.Next; page.Cursor == "" {
			return 0, err
		}
	}
}

func (g *Gateway) reviewer() *client.Client { return g.Client(g.options.Reviewers[0]) }

// Tell puts an event in a few words, such as "43 approved (waiting for 42)" or "42 succeeded".
func Tell(e api.Event) string {
	switch {
	case e.Ticket == 0:
		return string(e.Event)
	case e.Event == events.Approved && e.WaitingFor != 0:
		return fmt.Sprintf("%d approved (waiting for %d)", e.Ticket, e.WaitingFor)
	case e.Event == events.Dispatched && e.Attempt > 1:
		return fmt.Sprintf("%d dispatched (attempt %d)", e.Ticket, e.Attempt)
	case e.Event == events.Concluded:
		return fmt.Sprintf("%d %s", e.Ticket, e.Outcome)
	case e.Event == events.Resolved:
		return fmt.Sprintf("%d resolved (%s)", e.Ticket, e.Resolution)
	}
	return fmt.Sprintf("%d %s", e.Ticket, e.Event)
}

// Standing puts a ticket's state in a few words, such as "43 approved (waiting for 42)".
func Standing(t api.Ticket) string {
	if t.WaitingFor != 0 {
		return fmt.Sprintf("%d %s (waiting for %d)", t.Ticket, t.State, t.WaitingFor)
	}
	return fmt.Sprintf("%d %s", t.Ticket, t.State)
}

package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/lanes/waiters"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Ticket returns a ticket as soon as it is final or unknown or, when wait is over, as it stands.
func (g *Gateway) Ticket(ctx context.Context, who Caller, name string, wait time.Duration) (api.Ticket, error) {
	id, err := g.authorize(who, access.Wait)
	if err != nil {
		return api.Ticket{}, err
	}
	ref, err := api.ParseRef(name)
	if err != nil {
		return api.Ticket{}, err
	}
	l, t, err := g.find(ctx, id, ref)
	if err != nil {
		return api.Ticket{}, err
	}
	if wait <= 0 || t.State.Settled() {
		return g.deliver(ctx, id, l, t), nil
	}
	if err := g.quota.StartWait(id.Name, &g.Config().Limits); err != nil {
		return api.Ticket{}, err
	}
	defer g.quota.EndWait(id.Name)
	if id.Name == t.Caller() {
		w := waiters.Watcher(ctx)
		g.waiters.Enter(w, ref)
		defer g.waiters.Leave(w)
	}
	return g.awaitCard(ctx, who, id, ref, min(wait, api.MaxWait))
}

// Tickets lists an agent's own tickets, newest first: all, those in one state, or the "open" ones.
func (g *Gateway) Tickets(ctx context.Context, who Caller, state api.State, page api.Page) (api.Tickets, error) {
	id, err := g.authorize(who, access.Tickets)
	if err != nil {
		return api.Tickets{}, err
	}
	if err := checkStateFilter(state); err != nil {
		return api.Tickets{}, err
	}
	if err := g.engine.FlushIndex(); err != nil { // unlike Activity, this list may not trail
		return api.Tickets{}, problem.Unwritable(err)
	}
	if err := g.unread.HoldAnswer(ctx, &id.Token); err != nil {
		return api.Tickets{}, err
	}
	listed, err := g.index.TicketsOf(id.Pseudonym, state, page.Cursor, page.Size()+1)
	if err != nil {
		return api.Tickets{}, err
	}
	result, weight := api.Tickets{Tickets: []api.Ticket{}}, 0
	for i, item := range listed {
		if i == page.Size() || weight > api.PageBytes {
			result.Next = listed[i-1].Cursor
			break
		}
		l, t, err := g.engine.Ticket(ctx, item.Ref)
		if err != nil && g.engine.Damage(item.Ref.Lane) == "" {
			return api.Tickets{}, err
		}
		if t != nil && index.Selects(state, t.State) {
			result.Tickets, weight = append(result.Tickets, g.deliver(ctx, id, l, t)), weight+projections.Weight(t)
		}
	}
	return result, nil
}

// find looks up a ticket on behalf of a caller. One that the caller may not see is not found.
func (g *Gateway) find(ctx context.Context, id *access.Identity, ref api.Ref) (*lanes.Lane, *lanes.Ticket, error) {
	if id.Role == events.Reviewer && !id.View.HasLane(ref.Lane) { // before the lane can say that it is damaged
		return nil, nil, noTicket(id, ref)
	}
	if err := g.unread.HoldAnswer(ctx, &id.Token); err != nil {
		return nil, nil, err
	}
	l, t, err := g.engine.Ticket(ctx, ref)
	if err == nil && (t == nil || id.View.Of(t) == access.Hidden) {
		err = noTicket(id, ref)
	}
	if err != nil || projections.Weight(t) <= quota.SmallAnswer {
		g.unread.ReleaseAnswer(ctx)
	}
	return l, t, err
}

func noTicket(id *access.Identity, ref api.Ref) error {
	if id.Role == events.Reviewer {
		return api.Errorf(http.StatusNotFound, "there is no ticket %s; `inturn cards` lists the open ones", ref)
	}
	return api.Errorf(http.StatusNotFound, "there is no ticket %s for you; `inturn tickets` lists yours", ref)
}

// awaitCard waits, at most so long, for a ticket to settle, and returns its card.
func (g *Gateway) awaitCard(ctx context.Context, who Caller, id *access.Identity, ref api.Ref, wait time.Duration) (api.Ticket, error) {
	if wait > 0 {
		g.unread.ReleaseAnswer(ctx)
		waiting, done := context.WithTimeout(ctx, wait)
		g.engine.AwaitSettled(waiting, ref)
		done()
		var err error
		if id, err = g.identities().Identify(who); err != nil { // it may have been revoked or limited meanwhile
			return api.Ticket{}, err
		}
	}
	l, t, err := g.find(context.WithoutCancel(ctx), id, ref)
	if err != nil {
		return api.Ticket{}, err
	}
	return g.deliver(ctx, id, l, t), nil
}

// deliver returns a ticket's card, and notes it if that gives an agent the final answer to a write.
func (g *Gateway) deliver(ctx context.Context, id *access.Identity, l *lanes.Lane, t *lanes.Ticket) api.Ticket {
	if id.Name == t.Caller() && !t.State.Open() && !t.Accepted.Read && waiters.Connected(ctx) {
		g.waiters.LoadLastRun(ctx, g.engine, t.Accepted.Lane)
		g.waiters.Delivered(ctx, t)
	}
	return g.card(id, l, t)
}

package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Ticket returns a ticket as soon as it is final or unknown or, when wait is over, as it stands.
func (g *Gateway) Ticket(ctx context.Context, who Caller, name string, wait time.Duration) (api.Ticket, error) {
	id, err := g.allow(who, access.Wait)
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
	if err := g.quota.startWait(id.Name, &g.Config().Limits); err != nil {
		return api.Ticket{}, err
	}
	defer g.quota.endWait(id.Name)
	if id.Name == t.Caller() {
		w := &waiter{ctx: ctx}
		g.callers.enter(w, ref)
		defer g.callers.leave(w)
	}
	return g.answer(ctx, id, ref, min(wait, api.MaxWait))
}

// answer waits for a ticket and returns its card.
func (g *Gateway) answer(ctx context.Context, id *identity, ref api.Ref, wait time.Duration) (api.Ticket, error) {
	if wait > 0 {
		waiting, done := context.WithTimeout(ctx, wait)
		g.await(waiting, g.waits, ref, true)
		done()
		if !id.observer && g.regime.Load().current(id) == nil {
			return api.Ticket{}, errNoToken
		}
	}
	l, t, err := g.find(context.WithoutCancel(ctx), id, ref)
	if err != nil {
		return api.Ticket{}, err
	}
	return g.deliver(ctx, id, l, t), nil
}

// Tickets lists an agent's own tickets, newest first: all, those in one state, or the "open" ones.
func (g *Gateway) Tickets(ctx context.Context, who Caller, state api.State, page api.Page) (api.Tickets, error) {
	id, err := g.allow(who, access.Tickets)
	if err != nil {
		return api.Tickets{}, err
	}
	if state != "" && state != index.AnyOpen && !slices.Contains(lanes.States(), state) {
		return api.Tickets{}, badInput("%.40q is not a state; use open or one of %v", state, lanes.States())
	}
	if err := g.flush(); err != nil { // unlike Activity, this list may not trail
		return api.Tickets{}, unwritable(err)
	}
	if err := holdAnswer(ctx, id); err != nil {
		return api.Tickets{}, err
	}
	listed, err := g.index.TicketsOf(id.standIn, state, page.Cursor, page.Size()+1)
	if err != nil {
		return api.Tickets{}, err
	}
	list, weight := api.Tickets{Tickets: []api.Ticket{}}, 0
	for i, item := range listed {
		if i == page.Size() || weight > api.PageBytes {
			list.Next = listed[i-1].Cursor
			break
		}
		l, t, err := g.lookup(ctx, item.Ref)
		if err != nil && g.damageOf(item.Ref.Lane) == "" {
			return api.Tickets{}, err
		}
		if t != nil && index.Selects(state, t.State) {
			list.Tickets, weight = append(list.Tickets, g.deliver(ctx, id, l, t)), weight+projections.Weight(t)
		}
	}
	return list, nil
}

// Catalog lists the targets and actions that an agent may use.
func (g *Gateway) Catalog(_ context.Context, who Caller) (api.Catalog, error) {
	id, err := g.allow(who, access.Actions)
	if err != nil {
		return api.Catalog{}, err
	}
	return g.Config().Catalog(id.Token), nil
}

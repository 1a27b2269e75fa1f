package gateway

import (
	"cmp"
	"context"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// History searches all tickets, newest first. It ends a page after about a second, or when ctx does.
func (g *Gateway) History(ctx context.Context, who Caller, q api.HistoryQuery) (api.History, error) {
	id, err := g.authorize(who, access.History)
	if err = cmp.Or(err, checkHistoryQuery(&q)); err != nil {
		return api.History{}, err
	}
	if err := g.unread.HoldAnswer(ctx, &id.Token); err != nil {
		return api.History{}, err
	}
	found, err := g.freshIndex().History(events.ForScan(ctx), id.View, &q)
	if err != nil {
		return api.History{}, problem.Unreadable(err)
	}
	page := api.History{Tickets: []api.Ticket{}, Next: found.Next, SearchedTo: found.SearchedTo}
	for _, t := range found.Tickets {
		var l *lanes.Lane
		if t.State.Open() { // its card needs its lane, which may have moved on
			if l, t, err = g.engine.Ticket(ctx, projections.Ref(t)); err != nil {
				return api.History{}, err
			}
		}
		if t != nil && index.Selects(q.State, t.State) {
			page.Tickets = append(page.Tickets, g.card(id, l, t))
		}
	}
	return page, nil
}

func checkHistoryQuery(q *api.HistoryQuery) error {
	if !q.Until.IsZero() && q.Until.Before(q.Since) {
		return problem.BadInput("until is before since, so no ticket can match; swap them")
	}
	return cmp.Or(checkLaneFilter(q.Lane), checkStateFilter(q.State), problem.CheckText("the text to search for", q.Text, api.MaxNameBytes))
}

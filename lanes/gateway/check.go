package gateway

import (
	"cmp"
	"context"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Check runs the check of an unknown ticket once more, for a reviewer who could resolve it.
func (g *Gateway) Check(ctx context.Context, who Caller, name string) (api.Ticket, error) {
	id, err := g.authorize(who, access.RunCheck)
	ref, refErr := api.ParseRef(name)
	if err = cmp.Or(err, refErr); err != nil {
		return api.Ticket{}, err
	}
	l, t, err := g.find(ctx, id, ref)
	if err != nil {
		return api.Ticket{}, err
	}
	if t.State != lanes.Unknown {
		return api.Ticket{}, explainRefusal(lanes.ErrWrongState, t, access.RunCheck)
	}
	if err := g.MayDecide(who, new(g.card(id, l, t))); err != nil {
		return api.Ticket{}, err
	}
	if err := g.engine.Check(ctx, t, who.Actor()); err != nil {
		return api.Ticket{}, err
	}
	return g.awaitCard(ctx, who, id, ref, 0)
}

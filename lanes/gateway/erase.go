package gateway

import (
	"cmp"
	"context"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Erase erases the request and the answer of a closed ticket, and returns what remains. Nobody is
// shown them again, and within a minute they are gone from the data folder. A repeat does nothing.
func (g *Gateway) Erase(ctx context.Context, who Caller, name string, r api.Reasoned) (api.Ticket, error) {
	id, err := g.authorize(who, access.Erase)
	if err = cmp.Or(err, g.requireReason(who, r.Reason, "an erasure needs a reason; say why, in words that the log may keep for good")); err != nil {
		return api.Ticket{}, err
	}
	ref, err := api.ParseRef(name)
	if err != nil {
		return api.Ticket{}, err
	}
	_, t, err := g.find(ctx, id, ref)
	if err == nil {
		err = g.eraser.Erase(ctx, t, who.Actor(), r.Reason)
	}
	if err == nil {
		_, t, err = g.find(ctx, id, ref)
	}
	if err != nil {
		return api.Ticket{}, err
	}
	return g.card(id, nil, t), nil
}

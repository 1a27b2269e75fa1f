package gateway

import (
	"context"
	"time"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// TicketWithOutput is Ticket, and adds what a call in flight has put out so far.
func (g *Gateway) TicketWithOutput(ctx context.Context, who Caller, name string, wait time.Duration) (api.Ticket, error) {
	card, err := g.Ticket(ctx, who, name, wait)
	if err != nil || card.State != lanes.Dispatched || card.Withheld {
		return card, err
	}
	id, err := g.authorize(who, access.Wait)
	if err != nil {
		return api.Ticket{}, err
	}
	if err := g.unread.HoldAnswer(ctx, &id.Token); err != nil {
		return api.Ticket{}, err
	}
	card.Output = describe.ShowResult(g.engine.Output(api.Ref{Lane: card.Lane, Ticket: card.Ticket}))
	return card, nil
}

package gateway

import (
	"cmp"
	"context"
	"io"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/waiters"
)

// Stream is Submit for a caller who takes the answer to an allowed read at any size. The ticket's
// result is then the whole answer, or else its status and headers while body gives the rest as it
// arrives. The caller must close body, which reaches io.EOF only once the outcome is on disk.
func (g *Gateway) Stream(ctx context.Context, who Caller, req *api.Request, o SubmitOptions) (_ api.Ticket, body io.ReadCloser, _ error) {
	waiting, wake := context.WithCancel(ctx)
	defer wake()
	o.relay = &waiters.Relay{Revoked: who.Revoked(), Wake: wake}
	card, err := g.Submit(waiting, who, req, o)
	answer := o.relay.Leave()
	if answer.Body != nil {
		g.unread.ReleaseAnswer(ctx) // streams have a limit of their own
		if err != nil {
			answer.Body.Close()
		}
	}
	if err = cmp.Or(err, answer.Refusal); err != nil {
		return api.Ticket{}, nil, err
	}
	if answer.Result != nil {
		card.Result = describe.ShowResult(answer.Result)
	}
	return card, answer.Body, nil
}

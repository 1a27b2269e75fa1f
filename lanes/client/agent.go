package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// SubmitOptions adjusts one Submit.
type SubmitOptions struct {
	// Wait is how long the gateway may hold its answer for the ticket to settle.
	Wait time.Duration
	// UnlessPending leaves out that wait for a ticket that needs a reviewer.
	UnlessPending bool
	// JoinRepeat gives a keyless request an earlier ticket of the same call, if nobody waits for
	// that ticket and the agent has not had its final answer.
	JoinRepeat bool
}

// Submit asks for a call and returns its ticket as it stands. The request is sent once.
func (c *Client) Submit(ctx context.Context, request *api.Request, options SubmitOptions) (api.Ticket, error) {
	body, err := encodeRequest(*request)
	if err != nil {
		return api.Ticket{}, err
	}
	query := url.Values{"unless_pending": flag(options.UnlessPending), "join": flag(options.JoinRepeat)}
	return fetch[api.Ticket](ctx, c, call{op: access.Submit, query: query, wait: options.Wait, body: body})
}

// encodeRequest writes the members that hold JSON by hand, because the encoder would drop their white
// space and respell their strings.
func encodeRequest(request api.Request) (encoded, error) {
	verbatim := map[string]jsontext.Value{"json": request.JSON, "arguments": request.Arguments}
	request.JSON, request.Arguments = nil, nil
	body, err := encode(&request)
	if err != nil {
		return nil, err
	}
	for name, raw := range verbatim {
		if raw == nil {
			continue
		}
		if err := json.Unmarshal(raw, new(jsontext.Value)); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "what was given as %q is not one valid JSON value: %v", name, err)
		}
		if body = body[:len(body)-len("}")]; len(body) > len("{") {
			body = append(body, ',')
		}
		body = append(append(append(body, `"`+name+`":`...), raw...), '}')
	}
	return body, nil
}

// Ticket returns a ticket as soon as it is settled, or as it stands when wait is over.
func (c *Client) Ticket(ctx context.Context, ref string, wait time.Duration) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Wait, name: ref, wait: wait})
}

// TicketWithOutput is Ticket, and adds what a command in flight has put out so far.
func (c *Client) TicketWithOutput(ctx context.Context, ref string, wait time.Duration) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Wait, name: ref, wait: wait, query: url.Values{"output": flag(true)}})
}

// Tickets lists the agent's own tickets, newest first. The state may be "open", or empty for all.
func (c *Client) Tickets(ctx context.Context, state api.State, page api.Page) (api.Tickets, error) {
	return fetch[api.Tickets](ctx, c, call{op: access.Tickets, query: url.Values{"state": {string(state)}}, page: page})
}

// Cancel stops a ticket that has not been sent. Its agent or a reviewer may.
func (c *Client) Cancel(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Cancel, name: ref, body: decision})
}

// Catalog lists the targets and actions that the agent may call.
func (c *Client) Catalog(ctx context.Context) (api.Catalog, error) {
	return fetch[api.Catalog](ctx, c, call{op: access.Actions})
}

// EndSession ends the client's own session, and with it the session's grants.
func (c *Client) EndSession(ctx context.Context) error {
	return c.do(ctx, call{op: access.EndSession})
}

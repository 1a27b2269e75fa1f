package client

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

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
	parameters := waiting(options.Wait)
	if options.UnlessPending {
		parameters["unless_pending"] = "true"
	}
	if options.JoinRepeat {
		parameters["join"] = "true"
	}
	return askWaiting[api.Ticket](ctx, c, options.Wait, http.MethodPost, parameters.on("/v1/tickets"), body)
}

// encodeRequest writes the json member by hand, because the encoder would drop its white space
// and respell its strings.
func encodeRequest(request api.Request) (encoded, error) {
	raw := request.JSON
	request.JSON = nil
	body, err := encode(&request)
	if err != nil || raw == nil {
		return body, err
	}
	if err := json.Unmarshal(raw, new(jsontext.Value)); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the JSON body is not one valid JSON value: %v", err)
	}
	body = body[:len(body)-len("}")]
	if len(body) > len("{") {
		body = append(body, ',')
	}
	body = append(body, `"json":`...)
	return append(append(body, raw...), '}'), nil
}

// Ticket returns a ticket as soon as it is settled, or as it stands when wait is over.
func (c *Client) Ticket(ctx context.Context, ref string, wait time.Duration) (api.Ticket, error) {
	if _, err := api.ParseRef(ref); err != nil {
		return api.Ticket{}, err
	}
	return askWaiting[api.Ticket](ctx, c, wait, http.MethodGet, waiting(wait).on("/v1/tickets/"+ref), nil)
}

// Tickets lists the agent's own tickets, newest first. The state may be "open", or empty for all.
func (c *Client) Tickets(ctx context.Context, state api.State, page api.Page) (api.Tickets, error) {
	return ask[api.Tickets](ctx, c, http.MethodGet, query{"state": string(state)}.paged(page).on("/v1/tickets"), nil)
}

// Cancel stops a ticket that has not been sent. Its agent or a reviewer may.
func (c *Client) Cancel(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return c.decide(ctx, ref, "cancel", decision)
}

// Catalog lists the targets and actions that the agent may call.
func (c *Client) Catalog(ctx context.Context) (api.Catalog, error) {
	return ask[api.Catalog](ctx, c, http.MethodGet, "/v1/actions", nil)
}

// EndSession ends the client's own session, and with it the session's grants.
func (c *Client) EndSession(ctx context.Context) error {
	return c.tell(ctx, http.MethodDelete, "/v1/session", nil)
}

func waiting(wait time.Duration) query {
	if wait < time.Millisecond {
		return query{}
	}
	return query{"wait": wait.Round(time.Millisecond).String()}
}

package client

import (
	"context"
	"net/http"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// Approve approves a pending ticket. It is sent in its turn, not at once.
func (c *Client) Approve(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return c.decide(ctx, ref, "approve", decision)
}

// Reject ends a pending ticket unsent.
func (c *Client) Reject(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return c.decide(ctx, ref, "reject", decision)
}

// Resolve closes a ticket whose outcome is unknown, and so releases its lane.
func (c *Client) Resolve(ctx context.Context, ref string, resolution api.Resolution) (api.Ticket, error) {
	return c.decide(ctx, ref, "resolve", resolution)
}

func (c *Client) decide(ctx context.Context, ref, verb string, body any) (api.Ticket, error) {
	if _, err := api.ParseRef(ref); err != nil {
		return api.Ticket{}, err
	}
	return ask[api.Ticket](ctx, c, http.MethodPost, "/v1/tickets/"+ref+"/"+verb, body)
}

// RejectRange rejects the pending tickets of a range in one step.
func (c *Client) RejectRange(ctx context.Context, lane string, tickets api.Range) (api.RangeResult, error) {
	return askLane[api.RangeResult](ctx, c, lane, "reject", tickets)
}

// CancelRange cancels the unsent tickets of a range in one step.
func (c *Client) CancelRange(ctx context.Context, lane string, tickets api.Range) (api.RangeResult, error) {
	return askLane[api.RangeResult](ctx, c, lane, "cancel", tickets)
}

// Recover starts a damaged lane again. Its open tickets become unknown.
func (c *Client) Recover(ctx context.Context, lane string, recovery api.Recovery) (api.Lane, error) {
	return askLane[api.Lane](ctx, c, lane, "recover", recovery)
}

func askLane[Answer any](ctx context.Context, c *Client, lane, verb string, body any) (none Answer, err error) {
	route, err := named("lanes", lane)
	if err != nil {
		return none, err
	}
	return ask[Answer](ctx, c, http.MethodPost, route+"/"+verb, body)
}

// Pause stops sending in a lane, or with an empty name in the whole gateway.
func (c *Client) Pause(ctx context.Context, lane string, why api.Reasoned) error {
	return c.switchSending(ctx, lane, "pause", why)
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, lane string, why api.Reasoned) error {
	return c.switchSending(ctx, lane, "resume", why)
}

func (c *Client) switchSending(ctx context.Context, lane, verb string, why api.Reasoned) error {
	if lane == "" {
		return c.tell(ctx, http.MethodPost, "/v1/"+verb, why)
	}
	return c.tellNamed(ctx, http.MethodPost, "lanes", lane, "/"+verb, why)
}

// RevokeSession ends a session and its grants for good.
func (c *Client) RevokeSession(ctx context.Context, id string, why api.Reasoned) error {
	return c.tellNamed(ctx, http.MethodPost, "sessions", id, "/revoke", why)
}

func (c *Client) tellNamed(ctx context.Context, method, collection, name, suffix string, body any) error {
	route, err := named(collection, name)
	if err != nil {
		return err
	}
	return c.tell(ctx, method, route+suffix, body)
}

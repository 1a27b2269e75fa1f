package client

import (
	"context"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Approve approves a pending ticket. It is sent in its turn, not at once.
func (c *Client) Approve(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Approve, name: ref, body: decision})
}

// Reject ends a pending ticket unsent.
func (c *Client) Reject(ctx context.Context, ref string, decision api.Decision) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Reject, name: ref, body: decision})
}

// Resolve closes a ticket whose outcome is unknown, and so releases its lane.
func (c *Client) Resolve(ctx context.Context, ref string, resolution api.Resolution) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.Resolve, name: ref, body: resolution})
}

// Check runs the check of an unknown ticket again. If that finds the call applied, the ticket has succeeded.
func (c *Client) Check(ctx context.Context, ref string) (api.Ticket, error) {
	return fetch[api.Ticket](ctx, c, call{op: access.RunCheck, name: ref, body: struct{}{}})
}

// RejectRange rejects the pending tickets of a range in one step.
func (c *Client) RejectRange(ctx context.Context, lane string, tickets api.Range) (api.RangeResult, error) {
	return fetch[api.RangeResult](ctx, c, call{op: access.RejectRange, name: lane, body: tickets})
}

// CancelRange cancels the unsent tickets of a range in one step.
func (c *Client) CancelRange(ctx context.Context, lane string, tickets api.Range) (api.RangeResult, error) {
	return fetch[api.RangeResult](ctx, c, call{op: access.CancelRange, name: lane, body: tickets})
}

// Recover starts a damaged lane again. Its open tickets become unknown.
func (c *Client) Recover(ctx context.Context, lane string, recovery api.Recovery) (api.Lane, error) {
	return fetch[api.Lane](ctx, c, call{op: access.Recover, name: lane, body: recovery})
}

// Pause stops sending in a lane, or with an empty name in the whole gateway.
func (c *Client) Pause(ctx context.Context, lane string, why api.Reasoned) error {
	if lane == "" {
		return c.do(ctx, call{op: access.Pause, body: why})
	}
	return c.do(ctx, call{op: access.PauseLane, name: lane, body: why})
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, lane string, why api.Reasoned) error {
	if lane == "" {
		return c.do(ctx, call{op: access.Resume, body: why})
	}
	return c.do(ctx, call{op: access.ResumeLane, name: lane, body: why})
}

// RevokeSession ends a session and its grants for good.
func (c *Client) RevokeSession(ctx context.Context, id string, why api.Reasoned) error {
	return c.do(ctx, call{op: access.RevokeSession, name: id, body: why})
}

// RevokeGrant ends the grants that a ticket's approval made, and cancels the unsent tickets that they approved.
func (c *Client) RevokeGrant(ctx context.Context, ref string, why api.Reasoned) error {
	return c.do(ctx, call{op: access.RevokeGrant, name: ref, body: why})
}

package client

import (
	"context"
	"time"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Drain stops new sends until EndDrain or the gateway's next start, and waits like DrainStatus.
// To wait for longer, call DrainStatus: a second Drain could reach a gateway that has just restarted.
func (c *Client) Drain(ctx context.Context, r api.DrainRequest, wait time.Duration) (api.Drain, error) {
	return fetch[api.Drain](ctx, c, call{op: access.Drain, body: r, wait: wait})
}

// DrainStatus says how far a drain has come, as soon as nothing is in flight or when wait is over.
func (c *Client) DrainStatus(ctx context.Context, wait time.Duration) (api.Drain, error) {
	return fetch[api.Drain](ctx, c, call{op: access.DrainStatus, wait: wait})
}

// EndDrain lets the gateway send again.
func (c *Client) EndDrain(ctx context.Context) error { return c.do(ctx, call{op: access.EndDrain}) }

package client

import (
	"context"
	"net/url"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Tools lists the tools of a target that is an MCP server.
func (c *Client) Tools(ctx context.Context, target string, q api.ToolsQuery) (api.Tools, error) {
	return fetch[api.Tools](ctx, c, call{op: access.Tools, name: target, query: url.Values{"recorded": flag(q.Recorded)}})
}

// AcceptTools accepts a target's tools as they are now. It returns them with the states that they had before.
func (c *Client) AcceptTools(ctx context.Context, target string, a api.Acceptance) (api.Tools, error) {
	return fetch[api.Tools](ctx, c, call{op: access.AcceptTools, name: target, body: a})
}

package client

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// Health returns nil if the gateway accepts calls. It needs no token.
func (c *Client) Health(ctx context.Context) error {
	return c.tell(ctx, http.MethodGet, "/healthz", nil)
}

// Status says whose the token is, and whether the gateway sends.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return ask[api.Status](ctx, c, http.MethodGet, "/v1/status", nil)
}

// Cards lists the open tickets of a lane, or with an empty name of all lanes.
func (c *Client) Cards(ctx context.Context, lane string, page api.Page) (api.Cards, error) {
	return ask[api.Cards](ctx, c, http.MethodGet, query{"lane": lane}.paged(page).on("/v1/cards"), nil)
}

// Lanes lists lanes by name.
func (c *Client) Lanes(ctx context.Context, page api.Page) (api.Lanes, error) {
	return ask[api.Lanes](ctx, c, http.MethodGet, query{}.paged(page).on("/v1/lanes"), nil)
}

// Sessions lists agents' sessions, the newest first.
func (c *Client) Sessions(ctx context.Context, page api.Page) (api.Sessions, error) {
	return ask[api.Sessions](ctx, c, http.MethodGet, query{}.paged(page).on("/v1/sessions"), nil)
}

// Activity lists events, oldest first.
func (c *Client) Activity(ctx context.Context, filter api.ActivityQuery) (api.Activity, error) {
	parameters := query{"lane": filter.Lane, "caller": filter.Caller, "session": filter.Session}
	if filter.Latest {
		parameters["latest"] = "true"
	}
	return ask[api.Activity](ctx, c, http.MethodGet, parameters.paged(filter.Page).on("/v1/activity"), nil)
}

// Watch follows the change feed. It is subscribed on return, so a list read afterwards misses
// nothing. The feed always ends with an error: when ctx ends, the gateway stops, the token is
// revoked or the reader falls far behind. To go on, Watch and list again. The connection is held
// until the loop over the feed or ctx ends.
func (c *Client) Watch(ctx context.Context) (iter.Seq2[api.Change, error], error) {
	feed, err := c.open(ctx, http.MethodGet, "/v1/changes", nil)
	if err != nil {
		return nil, err
	}
	return func(yield func(api.Change, error) bool) {
		defer feed.Close()
		lines := bufio.NewReader(feed)
		for {
			change, err := nextChange(lines)
			if err != nil {
				yield(api.Change{}, c.broken(err))
				return
			}
			if !yield(change, nil) {
				return
			}
		}
	}, nil
}

// nextChange reads server-sent events up to the next data line. The gateway writes each change on one.
func nextChange(lines *bufio.Reader) (change api.Change, err error) {
	for {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return change, io.ErrUnexpectedEOF
		} else if err != nil {
			return change, err
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			err := json.Unmarshal(data, &change)
			return change, err
		}
	}
}

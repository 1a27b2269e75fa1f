package client

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Health returns nil if the gateway accepts calls. It needs no token.
func (c *Client) Health(ctx context.Context) error {
	return c.do(ctx, call{op: access.Health})
}

// Status says whose the token is, and whether the gateway sends.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return fetch[api.Status](ctx, c, call{op: access.Status})
}

// Cards lists the open tickets of a lane, or with an empty name of all lanes.
func (c *Client) Cards(ctx context.Context, lane string, page api.Page) (api.Cards, error) {
	return fetch[api.Cards](ctx, c, call{op: access.Cards, query: url.Values{"lane": {lane}}, page: page})
}

// Lanes lists lanes by name.
func (c *Client) Lanes(ctx context.Context, page api.Page) (api.Lanes, error) {
	return fetch[api.Lanes](ctx, c, call{op: access.Lanes, page: page})
}

// Sessions lists agents' sessions, the newest first.
func (c *Client) Sessions(ctx context.Context, page api.Page) (api.Sessions, error) {
	return fetch[api.Sessions](ctx, c, call{op: access.Sessions, page: page})
}

// Grants lists the approvals that cover later calls.
func (c *Client) Grants(ctx context.Context) (api.Grants, error) {
	return fetch[api.Grants](ctx, c, call{op: access.Grants})
}

// Budgets says what is left of each budget.
func (c *Client) Budgets(ctx context.Context) (api.Budgets, error) {
	return fetch[api.Budgets](ctx, c, call{op: access.Budgets})
}

// Activity lists events, oldest first.
func (c *Client) Activity(ctx context.Context, filter api.ActivityQuery) (api.Activity, error) {
	query := url.Values{"lane": {filter.Lane}, "caller": {filter.Caller}, "session": {filter.Session}, "latest": flag(filter.Latest)}
	return fetch[api.Activity](ctx, c, call{op: access.Activity, query: query, page: filter.Page})
}

// History searches all tickets, newest first. A page may be short or empty and still have a Next.
func (c *Client) History(ctx context.Context, filter api.HistoryQuery) (api.History, error) {
	query := url.Values{
		"q": {filter.Text}, "lane": {filter.Lane}, "caller": {filter.Caller}, "state": {string(filter.State)},
		"since": moment(filter.Since), "until": moment(filter.Until), "writes": flag(filter.Writes),
	}
	return fetch[api.History](ctx, c, call{op: access.History, query: query, page: filter.Page})
}

func moment(t time.Time) []string {
	if t.IsZero() {
		return nil
	}
	return []string{t.UTC().Format(time.RFC3339Nano)}
}

// Watch follows the change feed. It is subscribed on return, so a list read afterwards misses
// nothing. The feed always ends with an error: when ctx ends, the gateway stops, the token is
// revoked or the reader falls far behind. To go on, Watch and list again. The connection is held
// until the loop over the feed or ctx ends.
func (c *Client) Watch(ctx context.Context) (iter.Seq2[api.Change, error], error) {
	feed, err := c.open(ctx, call{op: access.Changes})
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

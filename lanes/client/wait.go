package client

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	longPoll = 30 * time.Second
	// The gateway ends a wait early only for a settled ticket, so reporting progress takes short ones.
	progressPoll = time.Second
	retryPause   = 200 * time.Millisecond
)

// WaitOptions lets a caller follow a Wait.
type WaitOptions struct {
	// Progress is given the ticket about once a second while it is not settled.
	Progress func(api.Ticket)
	// Retrying is given each error that Wait sits out.
	Retrying func(error)
}

// Wait returns the ticket once it is final or unknown. It outlasts a restart of the gateway. When
// ctx ends first, it returns the ticket as it last saw it, if it did, with the context's error;
// the ticket stays open.
func (c *Client) Wait(ctx context.Context, ref string, options WaitOptions) (api.Ticket, error) {
	poll := longPoll
	if options.Progress != nil {
		poll = progressPoll
	}
	var last api.Ticket
	for {
		next := time.After(retryPause) // a gateway that is shutting down answers at once
		ticket, err := c.Ticket(ctx, ref, poll)
		switch {
		case err == nil && ticket.State.Settled():
			return ticket, nil
		case err == nil:
			last = ticket
			if options.Progress != nil {
				options.Progress(ticket)
			}
		case ctx.Err() != nil:
			return last, ctx.Err()
		case !Temporary(err):
			return last, err
		case options.Retrying != nil:
			options.Retrying(err)
		}
		select {
		case <-next:
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}

// Temporary reports whether a call that failed with err may work later: the gateway was away,
// busy or unable to write. It does not say that repeating a write is safe.
func Temporary(err error) bool {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status == http.StatusServiceUnavailable || problem.Status == http.StatusTooManyRequests
	}
	_, ok := errors.AsType[*ConnectionError](err)
	return ok
}

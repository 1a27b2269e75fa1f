package http

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/events"
)

// startPolling turns a successful answer into the path at which its work can be watched.
func (c *client) startPolling(d channels.Dispatch, a *answer) events.Evidence {
	path, err := c.pollPath(d, a)
	if err != nil {
		return events.Evidence{
			Outcome: events.Unknown,
			Detail:  fmt.Sprintf("the target answered %s, but its work cannot be polled: %v", a.statusLine(), err),
		}
	}
	return events.Evidence{Poll: &events.Poll{Path: path}}
}

// Poll carries no Inturn-* headers, so that a target cannot take it for a second dispatch.
func (c *client) Poll(ctx context.Context, d channels.Dispatch, path string) events.Evidence {
	if d.Policy.Until == nil {
		return evidence.NoStatus("only a call whose action has an until can be polled")
	}
	if err := c.target.checkPoll(path); err != nil { // A reload may have added a deny.
		return evidence.NoStatus(err.Error())
	}
	request, err := c.newRequest(ctx, http.MethodGet, path, newHeader(nil, d.Call.FixedHeaders), nil)
	if err != nil {
		return evidence.NoStatus(c.keys.Clean(err).Error())
	}
	a, _, err := c.exchange(request, readIdle, d.Permit)
	if err != nil {
		return evidence.NoStatus(evidence.Interruption(ctx, d.Policy, c.keys.Clean(err)))
	}
	if a.status/100 != 2 {
		return evidence.NoStatus("the target answered " + a.statusLine())
	}
	until := d.Policy.Until
	status, err := a.field(until.Field)
	if err != nil {
		return evidence.NoStatus(err.Error())
	}

	e := events.Evidence{Poll: &events.Poll{Path: path, Status: evidence.Brief(c.keys.Redactor().String(status))}}
	switch {
	case slices.Contains(until.Failed, status):
		e.Outcome = events.Failed
	case slices.Contains(until.Succeeded, status):
		e.Outcome = events.Succeeded
	default:
		return e
	}
	e.Detail = fmt.Sprintf("the work ended with %s %q", until.Field, e.Poll.Status)
	return e
}

// field returns the string, number or boolean at a dotted path in a JSON answer.
func (a *answer) field(path string) (string, error) {
	body, err := a.json()
	if err != nil {
		return "", fmt.Errorf("the answer cannot be read: %w", err)
	}
	if !gjson.ValidBytes(body) {
		return "", fmt.Errorf("the answer is not JSON, so it has no field %s", path)
	}
	switch value := gjson.GetBytes(body, path); value.Type {
	case gjson.String:
		return value.Str, nil
	case gjson.Null, gjson.JSON:
		return "", fmt.Errorf("the answer has no string, number or boolean at %s", path)
	default:
		return value.String(), nil
	}
}

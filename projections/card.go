package projections

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Card returns a ticket as people and agents see it. For an open ticket, l is its lane and stopped
// says whether the gateway as a whole sends nothing.
func Card(l *lanes.Lane, t *lanes.Ticket, stopped bool) api.Ticket {
	accepted := t.Accepted
	card := api.Ticket{
		Ref:  api.Ref{Lane: accepted.Lane, Ticket: t.Number}.String(),
		Lane: accepted.Lane, Ticket: t.Number, Caller: t.Caller(), State: t.State,
		Reason: accepted.Reason, Read: accepted.Read, Quorum: accepted.Quorum,
		AcceptedAt: accepted.Time, ChangedAt: t.ChangedAt,
		Decision: act(t.Decision), Resolution: act(t.Resolution),
		Attempt: t.Attempt, Detail: t.Detail, Poll: t.Poll, Result: result(t.Result), Erased: t.Erased,
	}
	for _, vote := range t.Votes {
		card.EndorsedBy = append(card.EndorsedBy, vote.Actor)
	}
	if t.State.Unsent() || t.State == lanes.Dispatched && t.Phase == lanes.Idle {
		card.Paused = stopped || l.Paused
	}
	if t.State.Unsent() {
		card.ExpiresAt = t.Deadline
		if t.State == lanes.Approved {
			card.WaitingFor = l.Ahead(t.Number)
		} else {
			card.Behind = l.Ahead(t.Number)
		}
	}
	if a := t.Admission(); a != nil {
		card.Digest, card.Request = t.Digest(), request(a)
		card.Action, card.Why, card.Reviewers = a.Policy.Action, a.Policy.Why, a.Policy.Reviewers
		card.Warning = a.Policy.Warning
		card.Session, card.Key, card.After, card.WhileConnected = a.Session, a.Key, a.After, a.WhileConnected
		if a.TwinOf != 0 {
			card.TwinOf = api.Ref{Lane: accepted.Lane, Ticket: a.TwinOf}.String()
		}
		if t.State == lanes.Pending && !accepted.Scope.IsZero() {
			card.Offer = &api.Offer{Params: a.Policy.Params, For: a.Policy.GrantFor}
		}
	}
	card.Note = note(&card, l, t)
	return card
}

// Weight estimates the bytes that a ticket takes, in memory or on a page.
func Weight(t *lanes.Ticket) int {
	weight := EventWeight(t.Accepted)
	if r := t.Result; r != nil {
		weight += len(r.Body) + len(r.Stdout) + len(r.Stderr)
	}
	return weight
}

// EventWeight estimates the bytes that an event takes.
func EventWeight(e *events.Event) int {
	weight := 256 + len(e.Reason)
	if a := e.Admission; a != nil {
		weight += 768 + len(a.Call.Path) + len(a.Call.Body) + len(a.Call.Command) + len(a.Call.Stdin)
		for name, value := range a.Call.Headers {
			weight += len(name) + len(value)
		}
	}
	return weight
}

func act(e *events.Event) *api.Act {
	if e == nil {
		return nil
	}
	return &api.Act{By: cmp.Or(e.Actor, e.Via), Via: e.Via, Reason: e.Reason, At: e.Time, Grant: e.Link, As: e.Resolution}
}

func request(a *events.Admission) api.Call {
	c := &a.Call
	shown := api.Call{
		Target: c.Target, Destination: c.Destination, Method: c.Method, Path: c.Path,
		Headers: c.Headers, FixedHeaders: c.FixedHeaders, Form: form(c), TicketField: c.TicketField,
		IdempotencyHeader: c.IdempotencyHeader, Command: c.Command, Timeout: a.Policy.Timeout,
	}
	shown.Body, shown.BodyBase64 = api.Split(c.Body)
	shown.Stdin, shown.StdinBase64 = api.Split(c.Stdin)
	return shown
}

// form decodes a form body, in its order. It gives nil unless every field decodes to text.
func form(c *events.Call) []api.Field {
	const formType = "application/x-www-form-urlencoded"
	kind := cmp.Or(c.FixedHeaders["Content-Type"], c.Headers["Content-Type"])
	if len(c.Body) == 0 || len(kind) < len(formType) || !strings.EqualFold(kind[:len(formType)], formType) {
		return nil
	}
	var fields []api.Field
	for pair := range strings.SplitSeq(string(c.Body), "&") {
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if _, binary := api.Split([]byte(name + "=" + value)); nameErr != nil || valueErr != nil || binary != nil {
			return nil
		}
		if pair != "" {
			fields = append(fields, api.Field{Name: name, Value: value})
		}
	}
	return fields
}

func result(r *events.Result) *api.Result {
	if r == nil {
		return nil
	}
	shown := &api.Result{Status: r.Status, Headers: r.Headers, ExitCode: r.ExitCode, Truncated: r.Truncated, Redacted: r.Redacted}
	if r.Status != 0 {
		shown.Body, shown.BodyBase64 = output(r.Body)
	} else {
		shown.Stdout, shown.StdoutBase64 = output(r.Stdout)
		shown.Stderr, shown.StderrBase64 = output(r.Stderr)
	}
	return shown
}

func output(b []byte) (*string, []byte) {
	text, binary := api.Split(b)
	if binary != nil {
		return nil, binary
	}
	return &text, nil
}

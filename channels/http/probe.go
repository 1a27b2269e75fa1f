package http

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// ownPath is the field of a template that stands for the call's path without its query.
const ownPath = "request.path"

type checkKeys struct {
	Get string `json:"get" jsonschema:"Path to read: a template with {ref}, the pattern's parameters and fields such as {json.a.b}."`
	probe.CheckKeys
}

func (t *Target) readCheck(at yamlfile.Pos, a *channels.Action, keys *checkKeys) *probe.Check {
	query := probe.Query{Template: keys.Get, Fields: checkGet(at.In("get"), a, keys.Get)}
	query.Read = func(ticket probe.Ticket) (probe.Reading, error) {
		c, err := t.probed(ticket)
		if err != nil {
			return probe.Reading{}, err
		}
		return c.get(keys.Get)
	}
	return keys.NewCheck(at, a, t, query)
}

// checkGet checks the template of a read, and returns its fields.
func checkGet(at yamlfile.Pos, a *channels.Action, text string) []string {
	template, err := pattern.ParseTemplate(text)
	if err != nil {
		at.Errorf("%v", err)
	} else if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "{"+ownPath+"}") {
		at.Errorf("the read stays on the target; start with / or with {%s}", ownPath)
	}
	for i, part := range template {
		source, _, dotted := strings.Cut(part.Field, ".")
		known := part.Field == "" || part.Field == ownPath && i == 0 || dotted && slices.Contains(info.LaneSources, source)
		if !known && !probe.IsField(a, part.Field) {
			at.Errorf("unknown field {%s}; use a parameter of every pattern, {ref}, {query.name}, {form.name} or {json.a.b}", part.Field)
		}
	}
	return template.Fields()
}

// probedCall is the call of a ticket that gets a preview or a check.
type probedCall struct {
	*parsedCall
	ticket probe.Ticket
	// unusual is a header that makes the call ask. Until it is approved, the target must not see it.
	unusual string
}

func (t *Target) probed(ticket probe.Ticket) (c probedCall, err error) {
	call := ticket.Call
	c = probedCall{ticket: ticket, parsedCall: &parsedCall{
		Call: events.Call{Method: call.Method, Path: call.Path, Headers: call.Headers, Body: call.Body}, target: t,
	}}
	if _, err = c.Match(false); err == nil {
		c.unusual, err = c.rules().checkHeaders(t, &c.Call)
	}
	return c, err
}

// path expands a template. The agent's values are escaped, so they add no segment and no field.
func (c probedCall) path(template string) (string, error) {
	return expand(template, c.Path, func(name string) (string, error) {
		switch {
		case name == ownPath:
			return withoutQuery(c.Path), nil
		case strings.Contains(name, "."):
			return c.field(name, c.rules())
		}
		return c.ticket.Field(name)
	})
}

func withoutQuery(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path
}

// get reads a path that routing takes for a read: no action denies it or says that it writes.
func (c probedCall) get(template string) (probe.Reading, error) {
	path, err := c.path(template)
	if err != nil {
		return probe.Reading{}, err
	}
	request, err := c.target.Parse(&api.Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return probe.Reading{}, err
	}
	if m, err := request.Match(false); err != nil {
		return probe.Reading{}, err
	} else if !m.Read {
		return probe.Reading{}, fmt.Errorf("the configuration takes GET %.200s for a write", path)
	}
	// Of the agent's headers it carries those of allow_headers, which may choose a version of the API.
	headers := maps.Clone(c.Headers)
	maps.DeleteFunc(headers, func(name, _ string) bool { return isSafe(name) || !slices.Contains(c.rules().allowHeaders, name) })
	result, err := c.ticket.Send(events.Call{Method: http.MethodGet, Path: escapePath(path), Headers: headers, FixedHeaders: c.rules().headers})
	if err != nil {
		return probe.Reading{}, err
	}
	reading := probe.Reading{
		Result: result, Content: result.Body, Absent: result.Status == http.StatusNotFound || result.Status == http.StatusGone,
		Facts: map[string]expr.Value{"status": expr.Int(int64(result.Status)), "headers": expr.Headers(result.Headers)},
	}
	if result.Status/100 != 2 && !reading.Absent {
		return probe.Reading{}, refusal("the read", result)
	}
	return reading, nil
}

func refusal(of string, r *events.Result) error {
	return &probe.Refusal{Why: fmt.Sprintf("the target answered %s with %s", of, (&answer{status: r.Status}).statusLine()), Answer: r.Body}
}

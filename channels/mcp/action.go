package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// route is one pattern of an action: the name of a tool, in which one * may stand for any text.
type route struct {
	pattern.Pattern
	prefix, suffix string
	wild           bool
}

func parsePattern(text string) (*route, error) {
	r := new(route)
	r.prefix, r.suffix, r.wild = strings.Cut(text, "*")
	if strings.ContainsAny(text, " {}?[]") || strings.Contains(r.suffix, "*") {
		return nil, errors.New("is not the name of a tool; write one name, with at most one * for any text, as in read_*")
	}
	return r, nil
}

// namesRequests reports whether the pattern is for resources or prompts, which a bare * leaves out.
func (r *route) namesRequests() bool {
	group, _, found := strings.Cut(r.prefix, "/")
	return found && slices.ContainsFunc(api.MCPReads, func(method string) bool { return strings.HasPrefix(method, group+"/") })
}

func (r *route) matches(tool string) bool {
	if !r.wild {
		return tool == r.prefix
	}
	return len(tool) >= len(r.prefix)+len(r.suffix) && strings.HasPrefix(tool, r.prefix) && strings.HasSuffix(tool, r.suffix) &&
		(!isRequest(tool) || r.namesRequests())
}

func (r *route) Covers(q *route) bool {
	if !q.wild {
		return r.matches(q.prefix)
	}
	return r.wild && strings.HasPrefix(q.prefix, r.prefix) && strings.HasSuffix(q.suffix, r.suffix)
}

func (r *route) Overlaps(q *route) bool {
	if !r.wild || !q.wild {
		return r.Covers(q) || q.Covers(r)
	}
	return (strings.HasPrefix(r.prefix, q.prefix) || strings.HasPrefix(q.prefix, r.prefix)) &&
		(strings.HasSuffix(r.suffix, q.suffix) || strings.HasSuffix(q.suffix, r.suffix))
}

// find returns the most specific route of a tool, or nil. Its error is a [*channels.Denial]. No other
// spelling gets past a pattern, since only a name that the server lists is ever sent.
func (t *Target) find(tool string) (*route, error) {
	fits := func(r *route) bool { return r.matches(tool) }
	if err := t.table.Denial(fits); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(t.table.Routes, fits); i >= 0 {
		return t.table.Routes[i], nil
	}
	return nil, nil
}

// ActionOf implements [channels.ToolMatcher].
func (t *Target) ActionOf(tool string) (*channels.Action, error) {
	r, err := t.find(tool)
	if r == nil {
		return nil, err
	}
	return r.Action, nil
}

// action is the MCP side of an action. It implements [channels.Patterns].
type action struct {
	*channels.Action
	probe.Probes
	routes []*route // in the order of Match
}

// AddAction implements [channels.Target].
func (t *Target) AddAction(a *channels.Action, at *yamlfile.Rest) channels.Patterns {
	var keys actionKeys
	if !at.Decode(&keys) {
		return nil
	}
	routes := t.table.Read(at.Pos, a, parsePattern)
	if routes == nil {
		return nil
	}
	if !a.Policy.Read && a.Policy.Approval != events.Deny && slices.ContainsFunc(routes, (*route).namesRequests) {
		at.In("match").Errorf("resources and prompts are only read; give them an action with read: true")
	}
	t.readsAsk = t.readsAsk || a.Policy.Read && a.Policy.Approval != events.Allow
	return &action{a, t.readProbes(at.Pos, a, &keys), routes}
}

func (a *action) Hazard() (risk, fix string) {
	if slices.Contains(a.Match, "*") {
		return fmt.Sprintf("%q matches every tool, so writes", "*"), "name the tools that only read"
	}
	return "", ""
}

func (a *action) Expand(req *api.Request) error {
	if req.Tool == "" && len(a.routes) == 1 && !a.routes[0].wild {
		req.Tool = a.routes[0].Text
	}
	if !slices.ContainsFunc(a.routes, func(r *route) bool { return req.Tool != "" && r.matches(req.Tool) }) {
		return channels.BadRequest("the action %s needs a tool that matches %s; give its name as tool", a.Name, strings.Join(a.Match, " or "))
	}
	return nil
}

func (a *action) Example(value string) api.Request {
	req := api.Request{Action: a.Name, Tool: strings.Replace(a.Match[0], "*", value, 1), Arguments: []byte("{}")}
	for _, field := range a.LaneFields {
		fields, _ := pattern.Alternatives(field)
		req.Arguments, _ = sjson.SetBytes(req.Arguments, strings.TrimPrefix(fields[0], "args."), value) // routing says if it is missing
	}
	return req
}

package config

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Catalog lists, by name, the targets and actions that a token may call.
func (c *Config) Catalog(token events.Token) api.Catalog {
	catalog := api.Catalog{Targets: []api.Target{}, Actions: []api.Action{}}
	for _, name := range names(c.Actions) {
		a := c.Actions[name]
		if a.Policy.Approval == events.Deny || !Permits(token, a.Target, name) {
			continue
		}
		entry := api.Action{
			Name: name, Target: a.Target, Channel: c.Targets[a.Target].channel(), Description: a.Description,
			Match: a.Match, Lane: a.Lane, Approval: a.Policy.Approval, Read: a.Policy.Read, TicketField: a.TicketField,
		}
		for _, param := range a.params() {
			entry.Params = append(entry.Params, api.Param{Name: param, Required: a.binds(param) && param != a.routes[0].restName})
		}
		catalog.Actions = append(catalog.Actions, entry)
	}
	for _, name := range names(c.Targets) {
		t := c.Targets[name]
		entry := api.Target{Name: name, Channel: t.channel(), Description: t.Description, Unmatched: t.Unmatched}
		if !Permits(token, name, "") {
			entry.Unmatched = events.Deny
			if !slices.ContainsFunc(catalog.Actions, func(a api.Action) bool { return a.Target == name }) {
				continue
			}
		}
		catalog.Targets = append(catalog.Targets, entry)
	}
	return catalog
}

// Example returns a request for the action's first pattern, with value for every parameter and for
// every field that its lane is named after. Examples with one value share a lane.
func (a *Action) Example(value string) api.Request {
	r := a.routes[0]
	req := api.Request{Action: a.Name, Params: map[string]string{}}
	for _, name := range r.params() {
		req.Params[name] = value
	}
	if r.command {
		return req
	}
	if r.method == "" {
		req.Method = "POST"
	}
	body := jsonObject{}
	if r.operation != "" {
		body["query"] = string(r.operation) + " { example }"
	}
	for _, part := range a.lane {
		fields, _ := part.alternatives()
		switch source, name, dotted := strings.Cut(fields[0], "."); {
		case !dotted:
		case source == "query":
			req.Query = overlay(req.Query, map[string]string{name: value})
		case source == "form":
			req.Form = overlay(req.Form, map[string]string{name: value})
		default:
			body.set(name, value)
		}
	}
	if req.Form == nil && (len(body) > 0 || a.TicketField != "") {
		req.JSON, _ = json.Marshal(body, json.Deterministic(true)) // it holds only text
	}
	return req
}

// jsonObject holds strings and further objects.
type jsonObject map[string]any

func (o jsonObject) set(path, value string) {
	name, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		o[name] = value
		return
	}
	inner, ok := o[name].(jsonObject)
	if !ok {
		inner = jsonObject{}
		o[name] = inner
	}
	inner.set(rest, value)
}

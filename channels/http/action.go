package http

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// actionKeys are the keys in inturn.yaml that only an HTTP target's actions have.
type actionKeys struct {
	TicketField string            `json:"ticket_field,omitzero" jsonschema:"Member of the JSON body that is given the ticket number."`
	GraphQL     operation         `json:"graphql,omitzero" jsonschema:"Match only queries, or only what is not a query."`
	Query       map[string]string `json:"query,omitzero" jsonschema:"Match only calls that give each of these query parameters once, with this value."`
	Until       *untilKeys        `json:"until,omitzero" jsonschema:"Poll until work that outlasts its request has ended."`
	Preview     *previewKeys      `json:"preview,omitzero" jsonschema:"Show on the card what a call will change, and send it only while that holds."`
	Check       *checkKeys        `json:"check,omitzero" jsonschema:"Ask the target whether a call with an unknown outcome was applied."`

	ruleKeys
}

// Action is the HTTP side of an action.
type Action struct {
	*channels.Action
	probe.Probes
	routes []*route // in the order of Match
	rules  rules
}

// AddAction implements [channels.Target].
func (t *Target) AddAction(action *channels.Action, at *yamlfile.Rest) channels.Patterns {
	var keys actionKeys
	if !at.Decode(&keys) {
		return nil
	}
	a := &Action{Action: action, rules: t.readRules(at.Pos, t.rules, &keys.ruleKeys, &action.Policy)}
	a.Policy.GraphQL, a.TicketField = string(keys.GraphQL), keys.TicketField
	a.rules.graphQL = keys.GraphQL != ""
	a.routes = t.table.Read(at.Pos, action, func(text string) (*route, error) {
		r, err := parsePattern(text)
		r.operation, r.query, r.rules = keys.GraphQL, keys.Query, &a.rules
		return r, err
	})
	if a.routes == nil {
		return nil
	}
	if a.Policy.Approval == events.Deny {
		at.Refuse("is avoided by giving a parameter twice, so it cannot deny; use a condition with approval: deny", "query")
	}
	if keys.Until != nil {
		a.Policy.Until = readUntil(at.In("until"), action, keys.Until)
	}
	if keys.Preview != nil {
		a.Preview = t.readPreview(at.In("preview"), action, keys.Preview)
	}
	if keys.Check != nil {
		a.Check = t.readCheck(at.In("check"), action, keys.Check)
	}
	if a.Policy.Read {
		at.Refuse("is for writes, and the action has read: true", "ticket_field", "until")
		if keys.GraphQL == mutation {
			at.In("graphql").Errorf("a mutation is not a read; remove read: true")
		}
	}
	return a
}

// IdempotencyHeader names the header by which the target recognises a repeat, or is empty.
func (a *Action) IdempotencyHeader() string { return a.rules.idempotencyHeader }

// FixedHeader returns the value that the configuration gives a header, by its canonical name.
func (a *Action) FixedHeader(name string) string { return a.rules.headers[name] }

// readingPost matches the patterns of POSTs that by their protocol change nothing.
var readingPost = regexp.MustCompile(`/git-upload-pack$|/apis/auth(orization|entication)\.k8s\.io/v1/selfsubject\w*reviews$`)

// Hazard implements [channels.Patterns].
func (a *Action) Hazard() (risk, fix string) {
	for _, r := range a.routes {
		switch {
		case r.operation != "", len(r.query) > 0, readingPost.MatchString(r.Text):
		case strings.Contains(strings.ToLower(r.Text), "graphql"):
			return fmt.Sprintf("%q also matches mutations, which", r.Text), "add graphql: query"
		case !isReadMethod(r.method) && r.method != http.MethodOptions:
			return fmt.Sprintf("%q is not a GET, so any writes or mutations sent to it", r.Text),
				"remove read: true unless it can change nothing, or add graphql: query"
		}
	}
	return "", ""
}

// Expand implements [channels.Patterns].
func (a *Action) Expand(req *api.Request) error {
	if req.Path != "" {
		return channels.BadRequest("the action %s has its own target and path; give only params", a.Name)
	}
	// Without a method in the request, only a pattern that names one will do.
	usable := slices.DeleteFunc(slices.Clone(a.routes), func(r *route) bool {
		method := cmp.Or(req.Method, r.method)
		return method == "" || !r.takes(method, r.operation)
	})
	r, err := pattern.Choose(a.Action, usable, req.Params)
	if err == nil {
		req.Method = cmp.Or(req.Method, r.method)
		req.Query = r.query.fill(req.Query)
		req.Path, err = r.fillPath(req.Params)
	} else if req.Method == "" {
		if _, err = pattern.Choose(a.Action, a.routes, req.Params); err == nil {
			err = channels.BadRequest("the action %s takes any method; give one", a.Name)
		}
	}
	return err
}

func (r *route) fillPath(params map[string]string) (string, error) {
	var path strings.Builder
	for _, w := range r.Words {
		if w.Param != "" && params[w.Param] == "" {
			return "", channels.BadRequest("the parameter %s is empty; give it a value", w.Param)
		}
		path.WriteString("/" + url.PathEscape(cmp.Or(params[w.Param], w.Text)))
	}
	if r.Rest || r.slash {
		for segment := range strings.SplitSeq(params[r.RestName], "/") {
			path.WriteString("/" + url.PathEscape(segment))
		}
	}
	if path.String() == "/" { // the target's URL itself
		return "", nil
	}
	return path.String(), nil
}

// Example implements [channels.Patterns].
func (a *Action) Example(value string) api.Request {
	r := a.routes[0]
	req := r.Example(value)
	if r.method == "" {
		req.Method = "POST"
	}
	body := jsonObject{}
	if r.operation != "" {
		body["query"] = string(r.operation) + " { example }"
	}
	for _, field := range a.LaneFields {
		fields, _ := pattern.Alternatives(field)
		switch source, name, dotted := strings.Cut(fields[0], "."); {
		case !dotted:
		case source == "query":
			req.Query = channels.Overlay(req.Query, map[string]string{name: value})
		case source == "form":
			req.Form = channels.Overlay(req.Form, map[string]string{name: value})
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

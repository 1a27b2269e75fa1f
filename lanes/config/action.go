package config

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Action is a named kind of call on a target.
type Action struct {
	Name        string
	Target      string
	Description string
	Match       []string
	Lane        string // the template; for a read, its target's lane of reads
	TicketField string

	rules
	routes []*route // in the order of Match
	lane   template
}

// route is one pattern of an action.
type route struct {
	pattern
	action *Action
}

// builtInTools are the MCP tools that an action of the same name would replace.
var builtInTools = []string{"http_request", "ssh_exec", "wait_ticket", "cancel_ticket", "list_tickets", "list_actions"}

func (at place) action(name string, file *actionFile) *Action {
	at.name(name)
	if slices.Contains(builtInTools, name) {
		at.errorf("%s is one of inturn's own MCP tools; rename the action", name)
	}
	t := at.config.Targets[file.Target]
	if t == nil {
		at.in("target").known("target", []string{file.Target}, names(at.config.Targets))
		return nil
	}
	a := &Action{
		Name: name, Target: t.Name, Description: file.Description, Match: file.Match,
		Lane: cmp.Or(file.Lane, t.Name), TicketField: file.TicketField,
		rules: at.rules(t, t.rules, &file.rulesFile),
	}
	p := &a.Policy
	p.Action, p.Read, p.GraphQL = name, file.Read, string(file.GraphQL)
	if p.Approval = cmp.Or(file.Approval, events.Ask); p.Approval == events.AskSession {
		p.GrantFor = cmp.Or(file.GrantFor, duration(time.Hour))
	} else {
		at.refuse("needs approval: session", "grant_for")
	}
	if t.IsSSH() {
		at.refuse("is for HTTP targets", "ticket_field", "graphql", "until")
	} else {
		at.refuse("is for SSH targets", "allow_dash")
	}
	if !at.routes(t, a, file) {
		return a
	}

	if file.Read {
		at.refuse("is for writes, and the action has read: true", "lane", "ticket_field", "until")
		if file.GraphQL == mutation {
			at.in("graphql").errorf("a mutation is not a read; remove read: true")
		}
		a.Lane = t.readLane()
	} else {
		a.lane = at.in("lane").laneTemplate(t, a)
	}
	if file.Until != nil {
		p.Until = at.in("until").until(a, file.Until)
	}
	if hazard := a.Hazard(); hazard != "" {
		at.in("read").warnf("%s", hazard)
	}
	return a
}

// routes adds the action's patterns to its target, and reports whether all of them parse.
func (at place) routes(t *Target, a *Action, file *actionFile) bool {
	for i, text := range file.Match {
		at := at.in("match").in(strconv.Itoa(i))
		parse := parsePathPattern
		if t.IsSSH() {
			parse = parseCommandPattern
		}
		p, err := parse(text)
		if err != nil {
			at.errorf("%q %v", text, err)
			return false
		}
		p.operation, p.allowDash = file.GraphQL, file.AllowDash
		r := &route{p, a}
		a.routes = append(a.routes, r)
		if rival := t.add(r); rival != nil {
			at.errorf("%q and %q of action %s both match some calls, and neither is the more specific; narrow one",
				text, rival.text, rival.action.Name)
		}
	}
	at.in("allow_dash").known("parameter", file.AllowDash, a.params())
	return true
}

// add puts r before the routes that it narrows. It returns a route that r cannot be ranked against.
func (t *Target) add(r *route) (rival *route) {
	if r.action.Policy.Approval == events.Deny {
		t.denials = append(t.denials, r)
		return nil
	}
	position := len(t.routes)
	for i, other := range t.routes {
		wider, narrower := other.covers(&r.pattern), r.covers(&other.pattern)
		if wider == narrower && other.overlaps(&r.pattern) && other.action != r.action {
			return other
		}
		if wider && !narrower {
			position = min(position, i)
		}
	}
	t.routes = slices.Insert(t.routes, position, r)
	return nil
}

// params lists the parameters of all the action's patterns, each once.
func (a *Action) params() []string {
	var all []string
	for _, r := range a.routes {
		for _, name := range r.params() {
			if !slices.Contains(all, name) {
				all = append(all, name)
			}
		}
	}
	return all
}

// binds reports whether each of the action's patterns has the parameter.
func (a *Action) binds(name string) bool {
	return !slices.ContainsFunc(a.routes, func(r *route) bool { return !slices.Contains(r.params(), name) })
}

// Hazard says how a write could pass as this action's read, or is empty if none plainly could.
func (a *Action) Hazard() string {
	if !a.Policy.Read || a.Policy.GraphQL != "" || a.Policy.Approval == events.Deny {
		return ""
	}
	passes := "unordered"
	if a.Policy.Approval != events.Ask {
		passes = "unreviewed and unordered"
	}
	for _, r := range a.routes {
		switch {
		case r.command && (len(r.words) == 0 || r.words[0].param != "" || r.rest && isWrapper(r.words[len(r.words)-1].loose)):
			return fmt.Sprintf("%q runs any program, so writes would pass %s; name the program", r.text, passes)
		case r.command:
		case strings.Contains(strings.ToLower(r.text), "graphql"):
			return fmt.Sprintf("%q also matches mutations, which would pass %s; add graphql: query", r.text, passes)
		case !isReadMethod(r.method) && r.method != http.MethodOptions:
			return fmt.Sprintf("%q is not a GET, so any writes or mutations sent to it would pass %s; "+
				"remove read: true unless it can change nothing, or add graphql: query", r.text, passes)
		}
	}
	return ""
}

func (at place) until(a *Action, file *untilFile) *events.Until {
	get, err := parseTemplate(file.Get)
	if err != nil {
		at.in("get").errorf("%v", err)
	} else if !strings.HasPrefix(file.Get, "/") && !strings.HasPrefix(file.Get, "{") {
		at.in("get").errorf("polling stays on the target; start with / or with a field such as {header.Location}")
	}
	for _, part := range get {
		source, _, dotted := strings.Cut(part.field, ".")
		if dotted && source != "header" && source != "json" || !dotted && part.field != "" && !a.binds(part.field) {
			at.in("get").errorf("unknown field {%s}; use {header.NAME}, {json.a.b} or a parameter of every pattern", part.field)
		}
	}
	for _, status := range file.Failed {
		if slices.Contains(file.Succeeded, status) {
			at.in("failed").errorf("%q is under succeeded too; keep it in one list", status)
		}
	}
	return &events.Until{
		Get: file.Get, Field: file.Field, Succeeded: file.Succeeded, Failed: file.Failed,
		Every:   cmp.Or(file.Every, duration(5*time.Second)),
		Timeout: cmp.Or(file.Timeout, duration(20*time.Minute)),
	}
}

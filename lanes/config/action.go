package config

import (
	"cmp"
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
		if strings.ContainsFunc(text, isHidden) {
			at.errorf("%q has a no-break space or an invisible character, so it would match nothing; type it again", text)
			return false
		}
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

package config

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Route says what a request would send, in which lane and under which policy. It ignores Reason,
// Key and After. Its error is an *api.Problem: 400, 403 for a call that is denied, or 413.
func (c *Config) Route(req *api.Request) (Plan, error) {
	if req.Timeout < 0 {
		return Plan{}, badRequest("the timeout is negative; give a length of time such as 30s")
	}
	req, err := c.spellOut(req)
	if err != nil {
		return Plan{}, err
	}
	t, err := c.target(req.Target)
	if err != nil {
		return Plan{}, err
	}
	call, impliedType, err := t.call(req)
	if err != nil {
		return Plan{}, err
	}
	return t.plan(call, wishes{impliedType, req.Timeout, req.Read})
}

// Reroute says what this configuration makes of a call that was accepted under another.
func (c *Config) Reroute(admission *events.Admission) (Plan, error) {
	was := &admission.Call
	t, err := c.target(was.Target)
	if err != nil {
		return Plan{}, err
	}
	if t.IsSSH() != was.IsSSH() {
		return Plan{}, badRequest("the target %s is now reached over %s", t.Name, t.channel())
	}
	call := events.Call{Method: was.Method, Path: was.Path, Headers: was.Headers, Body: was.Body, Command: was.Command, Stdin: was.Stdin}
	return t.plan(call, wishes{timeout: admission.Policy.Timeout, read: admission.Policy.ReadClaimed})
}

func (c *Config) target(name string) (*Target, error) {
	if t := c.Targets[name]; t != nil {
		return t, nil
	}
	if name == "" {
		return nil, badRequest("the request names no target; give target with method and path or with command, or give action")
	}
	return nil, badRequest("unknown target %.100q; %s", name, Suggest(name, names(c.Targets)))
}

// wishes are the parts of a request that bear on its plan but are not sent as they stand.
type wishes struct {
	contentType string // unless a header says otherwise
	timeout     events.Duration
	read        bool
}

// match is what the patterns make of a call.
type match struct {
	// route is the pattern that the call matches or, if beside is set, only resembles: it then
	// takes the action's lane and reviewers and nothing else. It is nil if there is neither.
	route  *route
	beside bool

	params    map[string]string
	lane      string
	read      bool
	operation operation
}

func (m *match) matched() bool { return m.route != nil && !m.beside }

func (t *Target) plan(call events.Call, wish wishes) (Plan, error) {
	call.Target, call.Destination = t.Name, t.Destination
	var m match
	var err error
	if t.IsSSH() {
		m, err = t.matchCommand(call.Command, wish)
	} else {
		m, err = t.matchRequest(&call, wish)
	}
	if err != nil {
		return Plan{}, err
	}
	if !m.matched() && t.Unmatched == events.Deny {
		return Plan{}, api.Errorf(http.StatusForbidden,
			"the call matches no action, and the target %s has unmatched: deny; use one of its actions, and do not repeat this call", t.Name)
	}
	r := &t.rules
	if m.matched() {
		r = &m.route.action.rules
	}
	unusual, err := r.checkHeaders(t, &call)
	if err != nil {
		return Plan{}, err
	}

	plan := Plan{Lane: cmp.Or(m.lane, t.Name), Call: call, Policy: m.policy(r, wish, unusual != "")}
	plan.Call.FixedHeaders = r.Headers
	if plan.Policy.Read {
		plan.Lane = t.readLane()
	} else {
		plan.Call.IdempotencyHeader = r.IdempotencyHeader
	}
	if !plan.Policy.Read && m.matched() && m.route.action.TicketField != "" {
		plan.Call.TicketField = m.route.action.TicketField
		if err := checkTicketField(call.Body, plan.Call.TicketField); err != nil {
			return Plan{}, err
		}
	}
	plan.Policy.Why = m.why(&plan, unusual)
	return plan, nil
}

func (m *match) policy(r *rules, wish wishes, mustAsk bool) events.Policy {
	p := r.Policy
	p.Read, p.ReadClaimed, p.GraphQL = m.read || wish.read, wish.read, string(m.operation)
	if m.beside {
		// Another spelling must not be a way around an action's reviewers.
		if theirs := &m.route.action.Policy; theirs.Quorum > p.Quorum || theirs.Quorum == p.Quorum && theirs.Reviewers != nil {
			p.Quorum, p.Reviewers = theirs.Quorum, theirs.Reviewers
		}
	} else {
		p.Params = m.params
	}
	if mustAsk || wish.read {
		p.Approval, p.GrantFor = events.Ask, 0
	}
	if p.Approval == events.Allow {
		p.Quorum = 0
	}
	if p.Read {
		p.Until = nil
	}
	if wish.timeout > 0 {
		p.Timeout = min(p.Timeout, wish.timeout)
	}
	return p
}

// why explains a plan to its reviewer.
func (m *match) why(plan *Plan, unusualHeader string) string {
	p := &plan.Policy
	matches := "It matches no action"
	if m.matched() {
		matches = "It matches " + m.route.text + " of action " + p.Action
	}
	var lane string
	switch {
	case p.ReadClaimed && !m.read:
		lane = " and would be a write, but the agent claims that it only reads, so it waits in no lane"
	case p.Read:
		lane = " and is a read, so it waits in no lane"
	case m.beside:
		lane = " but resembles " + m.route.text + " of action " + m.route.action.Name + ", so it takes its turn in lane " + plan.Lane
	case m.matched():
		lane = ", so it takes its turn in lane " + plan.Lane
	default:
		lane = ", so it takes its turn in its target's lane"
	}
	var approval string
	switch {
	case p.Approval == events.Allow:
		approval = "no approval"
	case p.Approval == events.AskSession:
		approval = "approval once for this session and these parameters"
	case p.Quorum > 1:
		approval = fmt.Sprintf("the approval of %d reviewers", p.Quorum)
	default:
		approval = "approval"
	}
	if unusualHeader != "" {
		approval += fmt.Sprintf(", and sets the header %.100s, which is not in allow_headers", unusualHeader)
	}
	return matches + lane + ". It needs " + approval + "."
}

// denial refuses a call if one of the target's deny patterns fits it.
func (t *Target) denial(fits func(*route) bool) error {
	i := slices.IndexFunc(t.denials, fits)
	if i < 0 {
		return nil
	}
	r := t.denials[i]
	because := ""
	if r.action.Description != "" {
		because = " (" + strings.TrimRight(r.action.Description, ".\n") + ")"
	}
	return api.Errorf(http.StatusForbidden, "the action %s denies %s%s; do not repeat the call in this or another form",
		r.action.Name, r.text, because)
}

func badRequest(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

func tooLarge(subject string, limit int) error {
	return api.Errorf(http.StatusRequestEntityTooLarge, "%s over the limit of %d KiB; send less", subject, limit>>10)
}

package config

import (
	"cmp"
	"net/http"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Route says what a request would send, in which lane and under which policy. It ignores Reason,
// Key and After. Its error holds an *api.Problem: 400, 413, or 403 within a *Denial.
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
	plan, err := t.plan(call, wishes{impliedType, req.Timeout, req.Read})
	switch named := c.Actions[req.Action]; {
	case err != nil:
		return Plan{}, err
	case named != nil && named.Policy.Read && (!plan.Policy.Read || plan.Policy.Action == "" && req.Read):
		return Plan{}, badRequest("the action %s only reads, and this call would write; make it as a write, "+
			"by its own action or without naming one", named.Name)
	case req.Timeout > plan.Policy.Timeout:
		return Plan{}, badRequest("the timeout %s is longer than the %s that the configuration allows this call; "+
			"ask for at most that, or have the operator raise timeout", req.Timeout, plan.Policy.Timeout)
	}
	return plan, nil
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
	panel  panel // beside a route: of the actions that the call resembles
	unsure bool  // beside a route: its lane cannot be named, or it may run more than can be seen

	askField  string // one of ask_fields that the call gives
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
		m, err = t.matchCommand(call.Command)
	} else {
		m, err = t.matchRequest(&call, wish)
	}
	if err != nil {
		return Plan{}, err
	}
	if !m.matched() && t.Unmatched == events.Deny {
		return Plan{}, deny("", "the call matches no action, and the target %s has unmatched: deny; use one of its actions", t.Name)
	}
	if wish.read && m.route != nil && !m.read {
		return Plan{}, badRequest("the call claims to be a read, but it falls under %s of action %s, which writes; "+
			"leave out read, or have the operator add a read action for it", m.route.text, m.route.action.Name)
	}
	r := &t.rules
	if m.matched() {
		r = &m.route.action.rules
	}
	unusual, err := r.checkHeaders(t, &call)
	if err != nil {
		return Plan{}, err
	}

	plan := Plan{Lane: cmp.Or(m.lane, t.Name), Call: call, Policy: t.policy(&m, r, wish, unusual != "")}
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
	if (!plan.Policy.Read || plan.Policy.ReadClaimed) && holdsMarker(&call) {
		p := &plan.Policy
		if p.Approval == events.Allow {
			p.Quorum = r.Policy.Quorum
		}
		p.Approval, p.GrantFor, p.Warning = events.Ask, 0, markerWarning
	}
	plan.Policy.Why = m.why(&plan, unusual)
	return plan, nil
}

func (t *Target) policy(m *match, r *rules, wish wishes, mustAsk bool) events.Policy {
	p := r.Policy
	p.Read, p.ReadClaimed, p.GraphQL = m.read || wish.read, wish.read, string(m.operation)
	if m.matched() {
		p.Params = m.params
	} else if !m.read {
		panel := t.unmatchedPanel(m)
		p.Quorum, p.Reviewers = panel.quorum, panel.reviewers
	}
	if mustAsk || wish.read || m.askField != "" {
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

func badRequest(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

func tooLarge(subject string, limit int) error {
	return api.Errorf(http.StatusRequestEntityTooLarge, "%s over the limit of %d KiB; send less", subject, limit>>10)
}

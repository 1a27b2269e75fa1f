package routing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// Plan is what routing makes of a request.
type Plan struct {
	Lane   string
	Call   events.Call
	Policy events.Policy
	// Charges is what the call takes from its action's budgets if it goes without a reviewer.
	Charges []Charge

	AskQuorum int // the quorum if the call has to ask
	Reasons   Reasons
}

// Route is RouteFrom for a request that no agent in particular makes now.
func (table *Table) Route(req *api.Request) (Plan, error) {
	return table.RouteFrom(req, Origin{Time: time.Now()})
}

// RouteFrom says what a request would send, in which lane and under which policy. It ignores Reason,
// Key and After. Its error holds an *api.Problem: 400, 413, or 403 within a [*channels.Denial].
func (table *Table) RouteFrom(req *api.Request, origin Origin) (Plan, error) {
	if req.Timeout < 0 {
		return Plan{}, channels.BadRequest("the timeout is negative; give a length of time such as 30s")
	}
	req, err := table.expand(req)
	if err != nil {
		return Plan{}, err
	}
	t, err := table.target(req.Target)
	if err != nil {
		return Plan{}, err
	}
	request, err := t.parse(req)
	if err != nil {
		return Plan{}, err
	}
	plan, err := table.plan(t, request, options{origin, req.Timeout, req.Read})
	switch named := table.Actions[req.Action]; {
	case err != nil:
		return Plan{}, err
	case named != nil && named.Policy.Read && (!plan.Policy.Read || plan.Policy.Action == "" && req.Read):
		return Plan{}, channels.BadRequest("the action %s only reads, and this call would write; make it as a write, "+
			"by its own action or without naming one", named.Name)
	case req.Timeout > plan.Policy.Timeout:
		return Plan{}, channels.BadRequest("the timeout %s is longer than the %s that the configuration allows this call; "+
			"ask for at most that, or have the operator raise timeout", req.Timeout, plan.Policy.Timeout)
	}
	return plan, nil
}

// Reroute says what this configuration makes of a call that was accepted under another.
func (table *Table) Reroute(admission *events.Admission, origin Origin) (Plan, error) {
	t, err := table.target(admission.Call.Target)
	if err != nil {
		return Plan{}, err
	}
	if name := t.Channel.Info().Name; name != admission.Call.ChannelName() {
		return Plan{}, channels.BadRequest("the target %s is now reached over %s", t.Name, name)
	}
	request, err := t.Remote.Reparse(&admission.Call)
	if err != nil {
		return Plan{}, err
	}
	return table.plan(t, request, options{origin, admission.Policy.Timeout, admission.Policy.ReadClaimed})
}

// expand turns a named action into the request that it stands for. That is then routed like any
// other, so a name is no way around a deny or a more specific action.
func (table *Table) expand(req *api.Request) (*api.Request, error) {
	if req.Action == "" {
		if len(req.Params) > 0 {
			return nil, channels.BadRequest("params belong to a named action; give action, or leave them out")
		}
		return req, nil
	}
	a := table.Actions[req.Action]
	switch {
	case a == nil:
		return nil, channels.BadRequest("unknown action %.100q; %s", req.Action, suggest.Fix(req.Action, names(table.Actions)))
	case req.Target != "" && req.Target != a.Target.Name:
		return nil, channels.BadRequest("the action %s has its own target; give only params", a.Name)
	}
	known := a.ParamNames()
	for _, name := range names(req.Params) {
		if !slices.Contains(known, name) {
			return nil, channels.BadRequest("the action %s has no parameter %.100q; %s", a.Name, name, suggest.Fix(name, known))
		}
	}
	expanded := *req
	expanded.Target = a.Target.Name
	return &expanded, a.Patterns.Expand(&expanded)
}

func (table *Table) target(name string) (*Target, error) {
	if t := table.Targets[name]; t != nil {
		return t, nil
	}
	if name == "" {
		return nil, channels.BadRequest("the request names no target; give target, or name an action")
	}
	return nil, channels.BadRequest("unknown target %.100q; %s", name, suggest.Fix(name, names(table.Targets)))
}

// parse refuses the fields of other channels, which would be neither shown nor sent.
func (t *Target) parse(req *api.Request) (channels.Request, error) {
	for _, other := range all.Channels {
		if other != t.Channel && other.Uses(req) {
			own := t.Channel.Info()
			return nil, channels.BadRequest("%s is %s %s target, and the request has fields for %s; give %s",
				t.Name, own.Article, own.Title, other.Info().Title, own.RequestFields)
		}
	}
	return t.Remote.Parse(req)
}

// options are the parts of a request that bear on its plan but are not sent.
type options struct {
	Origin
	timeout    events.Duration
	claimsRead bool
}

func (table *Table) plan(t *Target, request channels.Request, asked options) (plan Plan, err error) {
	m, err := table.match(request, asked.claimsRead)
	switch {
	case err != nil:
		return Plan{}, err
	case m.Action == nil && t.Unmatched == events.Deny:
		return Plan{}, channels.Deny("", "the call matches no action, and the target %s has unmatched: deny; use one of its actions", t.Name)
	case asked.claimsRead && !m.Read && (m.Action != nil || m.nearest != nil):
		hit := cmp.Or(m.nearest, &m.Hit)
		return Plan{}, channels.BadRequest("the call claims to be a read, but it falls under %s of action %s, which writes; "+
			"leave out read, or have the operator add a read action for it", hit.Pattern, hit.Action.Name)
	}

	plan.Policy = table.policy(t, &m, asked)
	p := &plan.Policy
	factsOf := func(params map[string]string) *expr.Facts { return newFacts(request, params, asked.Origin) }
	facts := factsOf(m.Params)
	if plan.Reasons.Conditions, err = table.applyConditions(&m, p, facts, factsOf); err != nil {
		return Plan{}, err
	}
	if plan.Call, plan.Reasons.MustAsk, err = request.Build(p); err != nil {
		return Plan{}, err
	}
	plan.Call.Target, plan.Call.Destination = t.Name, t.Destination
	if !m.Read && holdsMarker(&plan.Call) {
		p.NoGrant, p.Warning = true, strings.TrimSpace(markerWarning+" "+p.Warning)
	}
	if m.Action != nil {
		action := table.Actions[m.Action.Name]
		plan.charge(action.Budgets, facts, asked.Caller)
		p.Preview = p.Preview && action.Probes().Preview.Covers(facts)
	}
	if plan.Lane = cmp.Or(m.lane, t.Name); p.Read {
		plan.Lane = t.ReadLane()
	}
	plan.AskQuorum, plan.Reasons.Lane = p.Quorum, m.whyLane(plan.Lane, p)
	plan.settle()
	return plan, nil
}

// settle gives the policy its last word: whatever makes a call ask beats what would let it go.
func (plan *Plan) settle() {
	p := &plan.Policy
	if p.NoGrant = p.NoGrant || len(plan.Reasons.MustAsk) > 0; p.NoGrant {
		p.Approval, plan.Charges = events.Ask, nil
	}
	if p.Quorum = plan.AskQuorum; p.Approval == events.Allow {
		p.Quorum = 0
	}
	if p.Approval != events.AskSession {
		p.GrantFor = 0
	}
	p.Why = plan.Reasons.explain(p)
}

// policy returns that of the call's action, or the target's if it has none.
func (table *Table) policy(t *Target, m *match, asked options) events.Policy {
	p := t.Policy
	switch {
	case m.Action != nil:
		p = m.Action.Policy
		p.Params, p.Approval = m.Params, table.Actions[m.Action.Name].Approval
	case m.Allowed:
		p.Approval = events.Allow
	case !m.Read:
		needs := t.unmatchedApprovers(m)
		p.Quorum, p.Reviewers = needs.quorum, needs.reviewers
	}
	p.Read, p.ReadClaimed = m.Read || asked.claimsRead, asked.claimsRead
	p.NoGrant = m.Action == nil && !m.Allowed || asked.claimsRead
	if p.Read {
		p.Until = nil
	}
	if asked.timeout > 0 {
		p.Timeout = min(p.Timeout, asked.timeout)
	}
	return p
}

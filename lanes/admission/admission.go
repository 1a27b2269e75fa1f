// Package admission takes a call from its request to its ticket. It routes the call, and either
// joins it to the earlier ticket that it repeats or has its lane accept it.
package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/budget"
	"github.com/inturn-gateway/inturn/lanes/control"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/lanes/routing"
	"github.com/inturn-gateway/inturn/lanes/waiters"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// ErrStaleSnapshot means that the snapshot was replaced before the call had its ticket. Nothing was
// recorded: check the caller again, and admit the call under the new snapshot.
var ErrStaleSnapshot = errors.New("the policy snapshot was replaced")

// Admitter admits calls. It must not be copied after its first use.
type Admitter struct {
	Engine   *engine.Engine
	Index    *index.Index
	Keys     *events.Keys
	Quota    *quota.Ledger
	Budgets  *budget.Ledger
	Waiters  *waiters.Tracker
	Sessions *control.Sessions
	Settings *control.Settings

	locks stripedLocks // by key or call, so that two tries of one call are admitted one after the other
}

// Call is a request from an agent who may submit calls.
type Call struct {
	Caller   access.Caller
	Identity *access.Identity // the caller's, as it stands
	Snapshot *engine.Snapshot // under which the call is routed
	Request  *api.Request
	// Waiter is entered for the call's ticket. The caller of Admit makes it leave.
	Waiter *waiters.Waiter
	// These are as in gateway.SubmitOptions.
	JoinRepeat, WhileConnected bool
}

// Result names a call's ticket.
type Result struct {
	Ref     api.Ref
	Joined  bool // the ticket is an earlier one
	InDoubt bool // it closed in the last run, which may have delivered its answer
}

// Admit gives a call its ticket. A refused call uses no number.
func (ad *Admitter) Admit(ctx context.Context, c *Call) (Result, error) {
	req := c.Request
	if err := cmp.Or(problem.CheckText("the reason", req.Reason, api.MaxReasonBytes), problem.CheckText("the key", req.Key, api.MaxNameBytes)); err != nil {
		return Result{}, err
	}
	a := &events.Admission{Key: req.Key, WhileConnected: c.WhileConnected}
	if a.Key != "" { // before routing, which may have changed since the key was first used
		defer ad.locks.lock(c.Identity.Name, a.Key).Unlock()
		a.Asked = hashRequest(req)
		if result, err := ad.joinByKey(ctx, c, a); err != nil || result.Joined {
			return result, err
		}
	}
	plan, err := ad.route(ctx, c, a)
	if err != nil {
		return Result{}, err
	}
	var id waiters.CallID
	mayJoin := c.JoinRepeat && a.Key == "" && (!a.Policy.Read || a.Policy.Approval != events.Allow)
	if mayJoin {
		if id = waiters.Identify(c.Identity.Name, a); ad.Waiters.HasWaited(id, shortestTimeout) {
			time.Sleep(hangUpLag)
		}
		ad.Waiters.LoadLastRun(ctx, ad.Engine, plan.Lane)
		defer ad.locks.lock(c.Identity.Name, fmt.Sprint(id)).Unlock()
	}
	unpin, err := ad.Engine.Pin(ctx, plan.Lane)
	if err != nil {
		return Result{}, err
	}
	defer unpin()
	if mayJoin {
		if result, err := ad.joinUnanswered(ctx, c, plan.Lane, id); err != nil || result.Joined {
			return result, err
		}
	}
	ref, err := ad.accept(ctx, c, &plan, a)
	return Result{Ref: ref}, err
}

// route fills in an admission.
func (ad *Admitter) route(ctx context.Context, c *Call, a *events.Admission) (routing.Plan, error) {
	plan, err := c.Snapshot.Config.RouteFrom(c.Request, routing.Origin{Caller: c.Identity.Name, Time: ad.Engine.Now()})
	if err != nil {
		return plan, err
	}
	if !routing.Permits(c.Identity.Token, plan.Call.Target, plan.Policy.Action) {
		return plan, api.Errorf(http.StatusForbidden, "%s may not make this call; `inturn actions` lists what it may", c.Identity.Name)
	}
	if plan.Policy.Tool != "" {
		if err := ad.Settings.BindTool(ctx, c.Snapshot, plan.Call.Target, &plan.Policy); err != nil {
			return plan, err
		}
	}
	a.Call, a.Policy, a.Fingerprint = plan.Call, plan.Policy, plan.Call.Fingerprint()
	a.Trace = traceOf(c.Request, &a.Call)
	if a.Session, err = ad.Sessions.Of(c.Caller, c.Snapshot); err != nil {
		return plan, err
	}
	a.After, err = ad.dependencies(ctx, c)
	return plan, err
}

// dependencies checks the tickets that a call comes after, and returns each once.
func (ad *Admitter) dependencies(ctx context.Context, c *Call) (refs []string, _ error) {
	if n := len(c.Request.After); n > api.MaxAfter {
		return nil, problem.BadInput("after names %d tickets, and the limit is %d; name the last one of each lane", n, api.MaxAfter)
	}
	for _, name := range c.Request.After {
		ref, err := api.ParseRef(name)
		if err != nil {
			return nil, err
		}
		if _, t, err := ad.Engine.Ticket(ctx, ref); err != nil {
			return nil, err
		} else if t == nil || c.Identity.View.Of(t) != access.Whole {
			return nil, problem.BadInput("after names %s, which is not a ticket of yours; name only refs that you were given", ref)
		}
		if !slices.Contains(refs, ref.String()) {
			refs = append(refs, ref.String())
		}
	}
	return refs, nil
}

// accept reserves the call's share of its agent's quota, and has its lane record a new ticket.
func (ad *Admitter) accept(ctx context.Context, c *Call, plan *routing.Plan, a *events.Admission) (ref api.Ref, err error) {
	lane, claim := plan.Lane, ad.Budgets.Claim(plan.Charges, ad.Engine.Now())
	admit := lanes.Admit{
		By: c.Caller.Actor(), Reason: c.Request.Reason, Admission: a, Reviewers: c.Snapshot.Reviewer,
		Request: ad.Keys.RequestPseudonym(a.Fingerprint), Scope: ad.grantScope(c.Identity, a), Floor: ad.Engine.Floor(),
	}
	weight := projections.EventWeight(&events.Event{Body: events.Body{Admission: a, Reason: c.Request.Reason}})
	err = cmp.Or(ad.Engine.Accepting(), ad.Quota.Reserve(c.Identity.Name, lane, a, weight, &c.Snapshot.Config.Limits))
	if err == nil && ad.mayMeetGrant(lane, a) { // so that no grant of a dead session covers the call
		err = ad.Sessions.EndIfDead(c.Caller)
	}
	if err == nil && !ad.Engine.Exists(lane) {
		err = ad.createLane(ctx, c, lane)
	}
	if err == nil {
		err = ad.Engine.Do(ctx, lane, &engine.Request{Decide: func(tx *engine.Tx) error {
			if tx.Snapshot() != c.Snapshot {
				return ErrStaleSnapshot
			}
			if a.Key == "" {
				a.TwinOf = tx.Duplicate(a.Fingerprint)
			}
			ref = api.Ref{Lane: lane, Ticket: tx.Lane().NextTicket(admit.Floor)}
			ad.Waiters.Enter(c.Waiter, ref) // before any repeat, or the dispatcher, can see the ticket
			if claim != nil && admit.Unreviewed(tx.Lane(), tx.Now()) {
				charge(tx, claim, plan, a)
			}
			return tx.Do(admit)
		}})
	}
	if err != nil {
		ad.Quota.Release(a)
		return api.Ref{}, err
	}
	ad.Sessions.Watch(a.Session)
	return ref, nil
}

func (ad *Admitter) mayMeetGrant(lane string, a *events.Admission) bool {
	l := ad.Engine.Lane(lane)
	return a.Policy.Approval != events.Allow && l != nil && len(l.Grants) > 0
}

// charge takes a call that needs no reviewer from its budgets. If one has too little left, the call asks.
func charge(tx *engine.Tx, claim *budget.Claim, plan *routing.Plan, a *events.Admission) {
	var exceeded *routing.Budget
	if a.Charges, exceeded = claim.Take(tx.Now()); exceeded == nil {
		tx.OnDrop(claim.Refund)
		return
	}
	plan.OverBudget(exceeded)
	a.Policy = plan.Policy
}

func (ad *Admitter) createLane(ctx context.Context, c *Call, lane string) error {
	if err := ad.Quota.NewLane(c.Identity.Name, &c.Snapshot.Config.Limits); err != nil {
		return err
	}
	return ad.Engine.Register(ctx, lane)
}

// grantScope names what a grant covers: this token and session, this action with these parameters,
// under this policy. It is zero for a call that no grant may cover.
func (ad *Admitter) grantScope(id *access.Identity, a *events.Admission) events.Pseudonym {
	p := &a.Policy
	if p.Approval != events.AskSession || a.Session == nil {
		return events.Pseudonym{}
	}
	parts := []string{id.SHA256, a.Session.ID, a.Call.Destination, p.Action, fmt.Sprint(p.Quorum, p.Reviewers, p.GrantFor)}
	if p.Tool != "" {
		parts = append(parts, p.Tool, p.ToolDigest)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		parts = append(parts, name, p.Params[name])
	}
	return ad.Keys.Pseudonym("scope", parts...)
}

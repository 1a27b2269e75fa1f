package gateway

import (
	"cmp"
	"context"
	"errors"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// verb is one way to decide a ticket.
type verb struct {
	name    access.Operation
	command func(lanes.Verdict, *lanes.Ticket) lanes.Command
}

var (
	reject = verb{access.Reject, func(v lanes.Verdict, _ *lanes.Ticket) lanes.Command { return lanes.Reject{Verdict: v} }}
	cancel = verb{access.Cancel, func(v lanes.Verdict, _ *lanes.Ticket) lanes.Command { return lanes.Cancel{Verdict: v} }}
)

// Approve is a reviewer's vote for a pending ticket. It changes the ticket's state and nothing
// else: the call goes when its turn comes.
func (g *Gateway) Approve(ctx context.Context, who Caller, ref string, d api.Decision) (api.Ticket, error) {
	return g.decide(ctx, who, ref, d, verb{access.Approve, func(v lanes.Verdict, t *lanes.Ticket) lanes.Command {
		return lanes.Approve{Verdict: v, SessionOver: !t.Accepted.Scope.IsZero() && g.sessionOver(t.Admission().Session)}
	}})
}

// Reject ends a pending ticket unsent.
func (g *Gateway) Reject(ctx context.Context, who Caller, ref string, d api.Decision) (api.Ticket, error) {
	return g.decide(ctx, who, ref, d, reject)
}

// Cancel ends a pending or approved ticket unsent, for its agent or a reviewer. If it races with
// the dispatch, one of the two is recorded; a ticket that has been dispatched cannot be cancelled.
func (g *Gateway) Cancel(ctx context.Context, who Caller, ref string, d api.Decision) (api.Ticket, error) {
	return g.decide(ctx, who, ref, d, cancel)
}

// Resolve closes an unknown ticket on a reviewer's word and frees its lane. It sends nothing again.
func (g *Gateway) Resolve(ctx context.Context, who Caller, ref string, r api.Resolution) (api.Ticket, error) {
	_, err := g.allow(who, access.Resolve)
	if err == nil && r.As != events.Applied && r.As != events.NotApplied && r.As != events.Abandon {
		err = badInput(`"as" is %.40q; it must be "applied", "not-applied" or "abandon"`, r.As)
	}
	if err = cmp.Or(err, g.requireReason(who, r.Reason, "a resolution")); err != nil {
		return api.Ticket{}, err
	}
	if r.Reason, err = g.resolvable(ctx, ref, r); err != nil {
		return api.Ticket{}, err
	}
	resolve := func(v lanes.Verdict, _ *lanes.Ticket) lanes.Command { return lanes.Resolve{Verdict: v, As: r.As} }
	return g.decide(ctx, who, ref, api.Decision{Digest: r.Digest, Reason: r.Reason}, verb{access.Resolve, resolve})
}

func (g *Gateway) decide(ctx context.Context, who Caller, name string, decision api.Decision, v verb) (api.Ticket, error) {
	id, err := g.allow(who, v.name)
	ref, refErr := api.ParseRef(name)
	if err = cmp.Or(err, refErr, g.checkReason(who, decision.Reason)); err != nil {
		return api.Ticket{}, err
	}
	_, t, err := g.find(ctx, id, ref)
	if err != nil {
		return api.Ticket{}, err
	}
	if !t.State.Open() {
		return api.Ticket{}, refusal(lanes.ErrNotOpen, ref, t, v.name)
	}
	c := v.command(who.verdict(ref.Ticket, decision), t)
	err = g.do(ctx, ref.Lane, command(c))
	if _, unavailable := errors.AsType[*api.Problem](err); unavailable {
		return api.Ticket{}, err
	} else if err == nil {
		return g.answer(ctx, id, ref, 0)
	}
	_, t, findErr := g.find(ctx, id, ref)
	if findErr != nil {
		return api.Ticket{}, findErr
	}
	return api.Ticket{}, refusal(err, ref, t, v.name)
}

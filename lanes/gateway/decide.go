package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections"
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
		session, grants := t.Admission().Session, d.For > 0 || !t.Accepted.Scope.IsZero()
		return lanes.Approve{Verdict: v, For: time.Duration(d.For), SessionOver: grants && session != nil && g.sessions.IsOver(session)}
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
func (g *Gateway) Resolve(ctx context.Context, who Caller, name string, r api.Resolution) (api.Ticket, error) {
	id, err := g.authorize(who, access.Resolve)
	if err == nil && r.As != events.Applied && r.As != events.NotApplied && r.As != events.Abandon {
		err = problem.BadInput(`"as" is %.40q; it must be "applied", "not-applied" or "abandon"`, r.As)
	}
	ref, refErr := api.ParseRef(name)
	if err = cmp.Or(err, g.requireReason(who, r.Reason, "a resolution needs a reason; say what you checked"), refErr); err != nil {
		return api.Ticket{}, err
	}
	if _, err := g.findToDecide(ctx, id, ref, access.Resolve); err != nil {
		return api.Ticket{}, err
	}
	if r.Reason, err = g.engine.CheckResolvable(ctx, ref, r); err != nil {
		return api.Ticket{}, err
	}
	resolve := func(v lanes.Verdict, _ *lanes.Ticket) lanes.Command { return lanes.Resolve{Verdict: v, As: r.As} }
	return g.decide(ctx, who, name, api.Decision{Digest: r.Digest, Reason: r.Reason}, verb{access.Resolve, resolve})
}

// MayDecide returns the refusal that a caller would get for being who they are, if they approved a
// pending card or resolved an unknown one.
func (g *Gateway) MayDecide(who Caller, card *api.Ticket) error {
	op := access.Approve
	if card.State == lanes.Unknown {
		op = access.Resolve
	}
	id, err := g.authorize(who, op)
	if err != nil {
		return err
	}
	if err := who.Verdict(id, card.Ticket, api.Decision{}).Counts(card.Reviewers, card.Quorum); err != nil {
		return notEntitled(err, card.Reviewers, op, card.Ref)
	}
	return nil
}

func (g *Gateway) decide(ctx context.Context, who Caller, name string, decision api.Decision, v verb) (api.Ticket, error) {
	id, err := g.authorize(who, v.name)
	ref, refErr := api.ParseRef(name)
	if err = cmp.Or(err, refErr, g.checkReason(who, decision.Reason)); err != nil {
		return api.Ticket{}, err
	}
	t, err := g.findToDecide(ctx, id, ref, v.name)
	if err != nil {
		return api.Ticket{}, err
	}
	if !t.State.Open() {
		return api.Ticket{}, explainRefusal(lanes.ErrNotOpen, t, v.name)
	}
	if err := checkFor(decision, v.name, t); err != nil {
		return api.Ticket{}, err
	}
	refused := g.engine.Do(ctx, ref.Lane, engine.Command(v.command(who.Verdict(id, ref.Ticket, decision), t)))
	if refused == nil && decision.For > 0 {
		refused = g.engine.ApplyJobGrants(context.WithoutCancel(ctx), ref.Lane, &g.budgets)
	}
	switch {
	case refused == nil:
		return g.awaitCard(ctx, who, id, ref, 0)
	case problem.Is(refused):
		return api.Ticket{}, refused
	}
	if _, t, err = g.find(ctx, id, ref); err != nil {
		return api.Ticket{}, err
	}
	return api.Ticket{}, explainRefusal(refused, t, v.name)
}

// findToDecide refuses at once a caller who sees only a ticket's outline, as later refusals tell more of it.
func (g *Gateway) findToDecide(ctx context.Context, id *access.Identity, ref api.Ref, op access.Operation) (*lanes.Ticket, error) {
	_, t, err := g.find(ctx, id, ref)
	switch {
	case err != nil || id.View.Of(t) == access.Whole:
		return t, err
	case id.MadeAtRunTime() && slices.Contains(t.Admission().Policy.Reviewers, id.Name):
		return nil, explainRefusal(lanes.ErrRunTimeReviewer, t, op)
	default:
		return nil, explainRefusal(lanes.ErrNotReviewer, t, op)
	}
}

// explainRefusal says why the rules refused to act on a ticket, which now stands as t.
func explainRefusal(err error, t *lanes.Ticket, op access.Operation) error {
	ref := projections.Ref(t)
	p := api.Errorf(http.StatusConflict, "cannot %s %s: ", op, ref)
	switch {
	case errors.Is(err, lanes.ErrWrongDigest):
		p.Detail += "the digest is not this card's; look at the card again"
	case errors.Is(err, lanes.ErrNoPreviewYet):
		p.Detail += "its preview is still being taken; look at the card again in a moment"
	case errors.Is(err, lanes.ErrNoDigest):
		p.Detail += "its card has a preview, and the approval is for that change; look at the card and give its digest"
	case errors.Is(err, lanes.ErrAlreadyVoted):
		p.Detail += "you have approved it already, and it needs a different reviewer"
	case errors.Is(err, lanes.ErrNotReviewer), errors.Is(err, lanes.ErrRunTimeReviewer):
		p = notEntitled(err, t.Admission().Policy.Reviewers, op, ref.String())
	default:
		p.Detail += describeState(t)
	}
	p.Ref, p.State = ref.String(), t.State
	return p
}

func notEntitled(err error, named []string, op access.Operation, ref string) *api.Problem {
	if errors.Is(err, lanes.ErrNotReviewer) {
		return api.Errorf(http.StatusForbidden, "only %s may %s %s", strings.Join(named, ", "), op, ref)
	}
	return api.Errorf(http.StatusForbidden, "cannot %s %s: its action has a quorum or names its reviewers, and a token "+
		"from `inturn token create` counts for neither; an operator can list you under reviewers in the configuration", op, ref)
}

// describeState says what state a ticket is in and who put it there.
func describeState(t *lanes.Ticket) string {
	switch d := t.Decision; {
	case t.Resolution != nil:
		return fmt.Sprintf("it is %s; %s resolved it as %s", t.State, cmp.Or(t.Resolution.Actor, "its check"), t.Resolution.Resolution)
	case d == nil:
		return "it is " + string(t.State)
	case d.Actor == "":
		return fmt.Sprintf("it is already %s (%s by %s)", t.State, d.Kind, d.Via)
	default:
		return fmt.Sprintf("it is already %s (%s by %s via %s)", t.State, d.Kind, d.Actor, d.Via)
	}
}

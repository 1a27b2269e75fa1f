package gateway

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/admission"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/waiters"
)

// SubmitOptions are a front end's part in a submission.
type SubmitOptions struct {
	Wait time.Duration
	// UnlessPending makes the wait optional: it is left out for a ticket that needs a reviewer, and
	// for an agent that has too many waiting calls.
	UnlessPending bool
	// JoinRepeat is for clients that resend freely: a call without a key gets an earlier ticket of
	// the same call if nobody waits for that ticket and the agent has not had its final answer.
	JoinRepeat bool
	// WhileConnected is for callers that know nothing of tickets. In place of Wait, the call waits
	// until its context ends. From then on no attempt starts, and after api.HangUpGrace the ticket
	// is cancelled, unless a repeat has joined it.
	WhileConnected bool

	relay *waiters.Relay // see Stream
}

// Submit gives a call its ticket, and then waits like Ticket. A refused call uses no number.
func (g *Gateway) Submit(ctx context.Context, who Caller, req *api.Request, o SubmitOptions) (api.Ticket, error) {
	id, err := g.authorize(who, access.Submit)
	if err != nil {
		return api.Ticket{}, err
	}
	if req, err = g.identities().WithoutTokens(who, req); err != nil {
		return api.Ticket{}, err
	}
	began, wait := time.Now(), min(o.Wait, api.MaxWait)
	if o.WhileConnected {
		wait = math.MaxInt64
	}
	if wait > 0 { // before the ticket, so that no refusal comes after it
		switch err := g.quota.StartWait(id.Name, &g.Config().Limits); {
		case err == nil:
			defer g.quota.EndWait(id.Name)
		case o.UnlessPending:
			wait = 0
		default:
			return api.Ticket{}, err
		}
	}
	call := &admission.Call{Caller: who, Request: req, Waiter: waiters.Submitter(ctx), JoinRepeat: o.JoinRepeat, WhileConnected: o.WhileConnected}
	call.Waiter.Relay = o.relay
	defer g.waiters.Leave(call.Waiter)
	admitted, err := g.admit(context.WithoutCancel(ctx), call)
	if err != nil {
		return api.Ticket{}, err
	}
	if o.UnlessPending {
		if _, t, _ := g.engine.Ticket(ctx, admitted.Ref); t != nil && t.State == lanes.Pending { // awaitCard reports a failed lookup
			wait = 0
		}
	}
	card, err := g.awaitCard(ctx, who, id, admitted.Ref, wait-time.Since(began))
	if card.Joined, card.JoinedInDoubt = admitted.Joined, admitted.InDoubt; admitted.InDoubt {
		card.Note += " " + api.InDoubtNote
	}
	return card, err
}

// admit authorizes and admits a call under one snapshot, and starts over if that is replaced meanwhile.
func (g *Gateway) admit(ctx context.Context, call *admission.Call) (admitted admission.Result, err error) {
	for {
		call.Snapshot = g.engine.Snapshot()
		if call.Identity, err = g.authorize(call.Caller, access.Submit); err == nil {
			admitted, err = g.admitter.Admit(ctx, call)
		}
		if !errors.Is(err, admission.ErrStaleSnapshot) {
			return admitted, err
		}
	}
}

// Catalog lists the targets and actions that an agent may use, or whose calls may come into a reviewer's lanes.
func (g *Gateway) Catalog(_ context.Context, who Caller) (api.Catalog, error) {
	id, err := g.authorize(who, access.Actions)
	if err != nil {
		return api.Catalog{}, err
	}
	return catalogOf(g.Config(), id), nil
}

func catalogOf(cfg *config.Config, id *access.Identity) api.Catalog {
	catalog := cfg.Catalog(id.Token)
	if id.View.Limit() != nil {
		catalog.Actions = slices.DeleteFunc(catalog.Actions, func(a api.Action) bool { return !id.View.MayReach(a.Lane) })
		catalog.Targets = slices.DeleteFunc(catalog.Targets, func(t api.Target) bool {
			return !id.View.HasLane(t.Name) && !slices.ContainsFunc(catalog.Actions, func(a api.Action) bool { return a.Target == t.Name })
		})
	}
	return catalog
}

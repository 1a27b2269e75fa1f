package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// Grants lists the standing grants, by lane.
func (g *Gateway) Grants(ctx context.Context, who Caller) (api.Grants, error) {
	id, err := g.authorize(who, access.Grants)
	if err != nil {
		return api.Grants{}, err
	}
	grants, err := g.freshIndex().Grants(ctx, id.View)
	return api.Grants{Grants: grants}, problem.Unreadable(err)
}

// RevokeGrant ends the grants that the approval of a ticket made. What they approved and is still
// unsent is cancelled.
func (g *Gateway) RevokeGrant(ctx context.Context, who Caller, name string, r api.Reasoned) error {
	id, err := g.authorize(who, access.RevokeGrant)
	ref, refErr := api.ParseRef(name)
	if err = cmp.Or(err, refErr, g.checkReason(who, r.Reason)); err != nil {
		return err
	}
	_, t, err := g.find(ctx, id, ref)
	if err != nil {
		return err
	}
	if err := id.Verdict().Counts(t.Admission().Policy.Reviewers, 1); err != nil {
		return notEntitled(err, t.Admission().Policy.Reviewers, "revoke the grants of", ref.String())
	}
	err = g.engine.Do(ctx, ref.Lane, engine.Command(lanes.RevokeGrants{By: who.Actor(), Reason: r.Reason, Ticket: ref.Ticket}))
	if errors.Is(err, lanes.ErrNotOpen) {
		return api.Errorf(http.StatusNotFound, "no grant from %s stands; `inturn grants` lists those that do", ref)
	}
	return err
}

// checkFor refuses a decision whose "for" could make no grant.
func checkFor(d api.Decision, op access.Operation, t *lanes.Ticket) error {
	switch {
	case d.For == 0:
		return nil
	case op != access.Approve:
		return problem.BadInput(`only an approval takes "for"; leave it out`)
	case d.For < 0 || time.Duration(d.For) > api.MaxFor:
		return problem.BadInput(`"for" is %s; give a length of time up to %s, such as 10m`, d.For.Brief(), events.Duration(api.MaxFor).Brief())
	case t.Accepted.Read:
		return problem.BadInput(`"for" would cover every read of the target; approve this read alone, or allow its action in the configuration`)
	}
	return nil
}

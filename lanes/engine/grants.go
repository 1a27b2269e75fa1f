package engine

import (
	"context"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/budget"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Reviewer implements [lanes.Reviewers].
func (s *Snapshot) Reviewer(giver events.Pseudonym) (lanes.Verdict, bool) {
	return s.Identities.Verdict(giver)
}

// ApplyJobGrants approves the waiting tickets of a lane that a job's grant covers and that fit their
// budgets, in as many transactions as that takes.
func (e *Engine) ApplyJobGrants(ctx context.Context, lane string, budgets *budget.Ledger) error {
	const most = TxBytes / 512
	claims := e.waitingClaims(lane, budgets)
	for full := true; full; {
		err := e.Do(ctx, lane, &Request{Decide: func(tx *Tx) error {
			before := len(tx.steps)
			err := tx.Do(lanes.ApplyJobGrants{Reviewers: tx.snapshot.Reviewer, Most: most, Charge: func(ticket uint64) ([]events.Charge, bool) {
				claim, found := claims[ticket]
				if claim == nil {
					return nil, found
				}
				charges, exceeded := claim.Take(tx.now)
				if exceeded == nil {
					tx.OnDrop(claim.Refund)
				}
				return charges, exceeded == nil
			}})
			full = len(tx.steps)-before == most
			return err
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// waitingClaims returns, for each pending ticket that a job's grant could cover, what it would take
// from budgets, or nil if its action has none.
func (e *Engine) waitingClaims(lane string, budgets *budget.Ledger) map[uint64]*budget.Claim {
	l, cfg, claims := e.Lane(lane), e.Snapshot().Config, map[uint64]*budget.Claim{}
	if l == nil {
		return nil
	}
	for t := range l.Tickets(0) {
		if t.State != lanes.Pending || t.Accepted.Job.IsZero() {
			continue
		}
		plan, err := cfg.Reroute(t.Admission(), routing.Origin{Caller: t.Caller(), Time: t.Accepted.Time})
		if err == nil && !plan.Policy.NoGrant {
			claims[t.Number] = budgets.Claim(plan.Charges, e.Now())
		}
	}
	return claims
}

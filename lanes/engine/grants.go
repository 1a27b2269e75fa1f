package engine

import (
	"context"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// Reviewer implements [lanes.Reviewers].
func (s *Snapshot) Reviewer(giver events.Pseudonym) (lanes.Verdict, bool) {
	return s.Identities.Verdict(giver)
}

// ApplyJobGrants approves the waiting tickets of a lane that a job's grant covers, in as many
// transactions as that takes.
func (e *Engine) ApplyJobGrants(ctx context.Context, lane string) error {
	const most = TxBytes / 512
	for full := true; full; {
		err := e.Do(ctx, lane, &Request{Decide: func(tx *Tx) error {
			before := len(tx.steps)
			err := tx.Do(lanes.ApplyJobGrants{Reviewers: tx.snapshot.Reviewer, Most: most})
			full = len(tx.steps)-before == most
			return err
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

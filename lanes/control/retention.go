package control

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
)

const (
	retainEvery = 24 * time.Hour
	// Retention erases ticketsAtOnce in a step, in lanesAtOnce at a time so that they share syncs.
	// It has their bodies removed every stepsAtOnce, while they still lie in few of the store's files.
	ticketsAtOnce, lanesAtOnce, stepsAtOnce = 1000, 16, 50
)

// rule is one key of retention in the configuration.
type rule struct {
	name      string
	age       time.Duration
	onlyReads bool
	erasable  func(*events.Event) bool
}

// retain erases what closed too long ago.
func (r *Eraser) retain(ctx context.Context, now time.Time) error {
	retention := r.engine.Snapshot().Config.Retention
	for _, rule := range []rule{
		{"bodies", time.Duration(retention.Bodies), false, (*events.Event).HoldsText},
		{"read_results", time.Duration(retention.ReadResults), true, (*events.Event).HoldsAnswer},
	} {
		for step, more := 1, rule.age > 0; more; step++ {
			var err error
			if more, err = r.retainStep(ctx, rule, now); err == nil && (step%stepsAtOnce == 0 || len(r.erased) > 0) {
				select {
				case <-r.erased:
				default:
				}
				err = r.removeBodies(ctx)
			}
			if err != nil {
				return fmt.Errorf("retention of %s: %w", rule.name, err)
			}
		}
	}
	return nil
}

func (r *Eraser) retainStep(ctx context.Context, rule rule, now time.Time) (more bool, _ error) {
	if err := r.engine.FlushIndex(); err != nil {
		return false, err
	}
	refs, done := r.index.ClosedBefore(rule.name, now.Add(-rule.age), ticketsAtOnce)
	if len(refs) == 0 {
		return false, nil
	}
	byLane := map[string][]api.Ref{}
	for _, ref := range refs {
		if !rule.onlyReads || strings.HasPrefix(ref.Lane, events.ReadLanePrefix) {
			byLane[ref.Lane] = append(byLane[ref.Lane], ref)
		}
	}
	var group errgroup.Group
	group.SetLimit(lanesAtOnce)
	for lane, refs := range byLane {
		group.Go(func() error { return r.retainInLane(ctx, rule, lane, refs) })
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	if err := r.engine.FlushIndex(); err != nil { // so that no crash keeps the progress and loses the erasures
		return false, err
	}
	return true, cmp.Or(done(), ctx.Err())
}

func (r *Eraser) retainInLane(ctx context.Context, rule rule, lane string, refs []api.Ref) error {
	var erasures []lanes.Erase
	for _, ref := range refs {
		kept, err := r.remainsOf(events.ForScan(ctx), ref, rule.erasable)
		if err != nil {
			return err
		}
		if len(kept) > 0 {
			erasures = append(erasures, lanes.Erase{By: engine.Self, Reason: "retention of " + rule.name, Ticket: ref.Ticket, Kept: kept})
		}
	}
	if len(erasures) == 0 {
		return nil
	}
	return r.engine.Do(ctx, lane, &engine.Request{Decide: func(tx *engine.Tx) error {
		for _, erasure := range erasures {
			tx.Try(erasure) // refused only if a recovery has opened the ticket again
		}
		return nil
	}})
}

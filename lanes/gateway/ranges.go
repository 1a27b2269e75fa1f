package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections"
)

// RejectRange rejects the pending tickets of a range.
func (g *Gateway) RejectRange(ctx context.Context, who Caller, lane string, r api.Range) (api.RangeResult, error) {
	return g.decideRange(ctx, who, access.RejectRange, lane, r, reject)
}

// CancelRange cancels the unsent tickets of a range.
func (g *Gateway) CancelRange(ctx context.Context, who Caller, lane string, r api.Range) (api.RangeResult, error) {
	return g.decideRange(ctx, who, access.CancelRange, lane, r, cancel)
}

// decideRange may take several commits. It goes from the last ticket to the first, because
// stopping the first ones could release a later one that the range was meant to stop.
func (g *Gateway) decideRange(ctx context.Context, who Caller, op access.Operation, lane string, r api.Range, v verb) (api.RangeResult, error) {
	id, err := g.authorizeIn(who, op, lane)
	if err = cmp.Or(err, g.checkReason(who, r.Reason)); err == nil && (r.From == 0 || r.To < r.From) {
		err = problem.BadInput("the range %d to %d is empty; tickets count from 1, and from comes before to", r.From, r.To)
	}
	result := api.RangeResult{Stopped: []string{}, Skipped: []api.Skipped{}}
	perCommit := engine.TxBytes / (512 + len(r.Reason))
	for err == nil && r.To >= r.From {
		var part api.RangeResult
		err = g.engine.Do(ctx, lane, &engine.Request{Decide: func(tx *engine.Tx) error {
			from := max(r.From, startOfLast(tx.Lane(), r, perCommit))
			for t := range tx.Lane().Copy().Tickets(from) {
				if t.Number <= r.To {
					decideOne(tx, &part, v, who.Verdict(id, t.Number, api.Decision{Reason: r.Reason}), t)
				}
			}
			r.To = from - 1
			return nil
		}})
		result.Stopped, result.Skipped = slices.Insert(result.Stopped, 0, part.Stopped...), slices.Insert(result.Skipped, 0, part.Skipped...)
	}
	return result, err
}

// startOfLast returns where the last n open tickets of a range start, or 0 if it has no more.
func startOfLast(l *lanes.Lane, r api.Range, n int) uint64 {
	var open []uint64
	for t := range l.Tickets(r.From) {
		if t.Number > r.To {
			break
		}
		open = append(open, t.Number)
	}
	if len(open) <= n {
		return 0
	}
	return open[len(open)-n]
}

func decideOne(tx *engine.Tx, result *api.RangeResult, v verb, verdict lanes.Verdict, t *lanes.Ticket) {
	ref := projections.Ref(t).String()
	if err := tx.Do(v.command(verdict, t)); err != nil {
		result.Skipped = append(result.Skipped, api.Skipped{Ref: ref, Why: explainRefusal(err, t, v.name).Error()})
	} else {
		result.Stopped = append(result.Stopped, ref)
	}
}

package engine

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// keepChecking runs an unknown ticket's check until the ticket is resolved or the check's time is up.
// It runs at least once, however long the gateway was down or had to wait.
func (w *writer) keepChecking(unknown *lanes.Ticket) {
	e, ref := w.engine, projections.Ref(unknown)
	if _, running := e.checkLoops.LoadOrStore(ref, true); running {
		return
	}
	defer e.checkLoops.Delete(ref)
	for {
		t, check := w.lane().Ticket(ref.Ticket), e.probes(unknown).Check
		if t == nil || check == nil || e.Damage(w.name) != "" {
			return
		}
		last := !e.opts.Now().Before(check.Timeout.After(t.ChangedAt))
		if err := e.Check(e.ctx, t, lanes.Actor{}); err == nil && last || !clock.Sleep(e.ctx, time.Duration(check.Every)) {
			return
		}
	}
}

// Check runs an unknown ticket's check once, or joins the run that is under way. Like a resolution,
// it is refused while an earlier leader may still send the call.
func (e *Engine) Check(ctx context.Context, t *lanes.Ticket, by lanes.Actor) error {
	ref, check := projections.Ref(t), e.probes(t).Check
	if check == nil || !t.Admission().Policy.Check {
		return api.Errorf(http.StatusConflict, "cannot check %s: its action has no check; look at the target and resolve it", ref)
	}
	if _, err := e.CheckResolvable(ctx, ref, api.Resolution{}); err != nil {
		return err
	}
	_, err, _ := e.checkRuns.Do(ref.String(), func() (any, error) {
		finding := check.Run(e.probed(t), e.opts.Now())
		if err := e.ctx.Err(); err != nil {
			return nil, err
		}
		return nil, e.Do(ctx, ref.Lane, &Request{Decide: func(tx *Tx) error {
			if current := tx.lane.Ticket(ref.Ticket); current == nil || by.Name == "" && repeats(current, finding) {
				return nil
			}
			return tx.Do(lanes.RecordCheck{By: by, Ticket: ref.Ticket, Finding: finding})
		}})
	})
	return err
}

// repeats reports whether a finding says only what the ticket's last one did. Headers do not count,
// since most answers carry the time.
func repeats(t *lanes.Ticket, f lanes.Finding) bool {
	if t.Checked == nil || t.Checked.Outcome != f.Outcome {
		return false
	}
	last, next := *t.Checked.Check, *f.Check
	if last.Result != nil && next.Result != nil {
		next.Result = new(*next.Result)
		next.Result.Headers = last.Result.Headers
	}
	return reflect.DeepEqual(last, next)
}

package engine

import (
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// interrupted is the evidence for an attempt of which the log holds nothing but its start.
func interrupted(policy *events.Policy) events.Evidence {
	if policy.NeedsReceipt() {
		return events.Evidence{Outcome: events.Failed, Detail: "the gateway stopped before it let the call take effect"}
	}
	return events.Evidence{Outcome: events.Unknown, Detail: "the gateway stopped while the call was in flight"}
}

func dispatchOf(t *lanes.Ticket) channels.Dispatch {
	a := t.Admission()
	return channels.Dispatch{
		Lane: t.Accepted.Lane, Ticket: t.Number, Attempt: t.Attempt, ID: t.Accepted.ID,
		Call: &a.Call, Policy: &a.Policy, Trace: a.Trace, Precondition: t.Precondition,
	}
}

// send makes the attempt whose dispatched event was just synced, and records what came of it.
func (w *writer) send(t *lanes.Ticket, targets Channels, releaseSlot func()) {
	defer releaseSlot()
	d := dispatchOf(t)
	d.Outputs = &w.engine.outputs
	if d.Policy.NeedsReceipt() {
		d.Record = func(receipt events.Evidence) error { return w.do(reportRequest(t, receipt)) }
	}
	if s := w.engine.streamOf(t, releaseSlot); s != nil {
		d.Receiver = s
		defer func() { s.end(w.lane().Ticket(t.Number) == nil) }()
	}
	evidence := w.engine.attempt(targets, d)
	w.doWithRetry(&Request{report: true, Decide: func(tx *Tx) error {
		releaseSlot() // no sooner, or answers would pile up in memory before the writer
		return tx.Do(reportOf(t, evidence))
	}})
	if evidence.Outcome == "" {
		w.engine.Go(func() { w.poll(t.Number) })
	}
}

// Output returns what a ticket's attempt has put out so far, or nil.
func (e *Engine) Output(ref api.Ref) *events.Result { return e.outputs.Read(ref.Lane, ref.Ticket) }

// attempt writes nothing to a target on a lease that has run out, as after a freeze.
func (e *Engine) attempt(targets Channels, d channels.Dispatch) events.Evidence {
	if e.CheckLease() != nil {
		return interrupted(d.Policy)
	}
	if e.opts.Lease != nil {
		d.Permit = e.opts.Lease.Held
	}
	return targets.Send(e.ctx, d)
}

func reportOf(t *lanes.Ticket, evidence events.Evidence) lanes.Report {
	return lanes.Report{Ticket: t.Number, Attempt: t.Attempt, Evidence: evidence}
}

func reportRequest(t *lanes.Ticket, evidence events.Evidence) *Request {
	r := Command(reportOf(t, evidence))
	r.report = true
	return r
}

func (w *writer) report(t *lanes.Ticket, evidence events.Evidence) {
	w.doWithRetry(reportRequest(t, evidence))
}

// poll asks the target about work that outlasts its request, until it ends or its time is up.
func (w *writer) poll(number uint64) {
	e := w.engine
	for {
		t := w.lane().Ticket(number)
		if t == nil || t.Phase != lanes.Polling || e.Damage(w.name) != "" {
			return
		}
		until := t.Admission().Policy.Until
		deadline := until.Timeout.After(t.PhaseSince)
		if !clock.Sleep(e.ctx, min(time.Duration(until.Every), deadline.Sub(e.opts.Now()))) {
			return
		}
		switch evidence := e.Snapshot().Channels.Poll(e.ctx, dispatchOf(t), t.Poll.Path); {
		case e.ctx.Err() != nil: // the next start polls on
			return
		case evidence.Outcome != "":
			w.report(t, evidence)
		case !e.opts.Now().Before(deadline):
			detail := fmt.Sprintf("the work did not finish within %s", until.Timeout)
			if evidence.Detail != "" {
				detail += "; the last poll: " + evidence.Detail
			}
			w.report(t, events.Evidence{Outcome: events.Unknown, Detail: detail, Poll: evidence.Poll})
		case evidence.Poll != nil && evidence.Poll.Status != "" && *evidence.Poll != *t.Poll:
			w.report(t, evidence)
		}
	}
}

// resume restarts the work for the open tickets that the last run left.
func (w *writer) resume() {
	for t := range w.lane().Tickets(0) {
		w.startProbes(t)
		switch {
		case t.Phase == lanes.Sending:
			evidence := interrupted(&t.Admission().Policy)
			if w.do(Command(reportOf(t, evidence))) != nil {
				w.engine.Go(func() { w.report(t, evidence) })
			}
		case t.Phase == lanes.Polling:
			w.engine.Go(func() { w.poll(t.Number) })
		case t.State.Unsent() && len(t.Admission().After) > 0:
			w.engine.Go(func() { w.awaitDependencies(t) })
		}
	}
}

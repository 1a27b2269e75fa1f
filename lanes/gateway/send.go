package gateway

import (
	"errors"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var interrupted = events.Evidence{Outcome: events.Unknown, Detail: "the gateway stopped while the call was in flight"}

func dispatchOf(t *lanes.Ticket) channels.Dispatch {
	a := t.Admission()
	return channels.Dispatch{Lane: t.Accepted.Lane, Ticket: t.Number, Attempt: t.Attempt, ID: t.Accepted.ID, Call: &a.Call, Policy: &a.Policy}
}

// send makes the attempt whose dispatched event was just synced, and records what came of it.
func (r *runner) send(t *lanes.Ticket, reach Channels, releaseSlot func()) {
	defer releaseSlot()
	evidence := r.g.attempt(reach, dispatchOf(t))
	o := reportOf(t, evidence)
	record := o.decide
	o.decide = func(d *draft) error {
		releaseSlot() // no sooner, or answers would pile up in memory before the writer
		return record(d)
	}
	r.insist(o)
	if evidence.Outcome == "" {
		r.g.chores.start(func() { r.poll(t.Number) })
	}
}

func (r *runner) report(t *lanes.Ticket, evidence events.Evidence) { r.insist(reportOf(t, evidence)) }

func reportOf(t *lanes.Ticket, evidence events.Evidence) *order {
	o := command(lanes.Report{Ticket: t.Number, Attempt: t.Attempt, Evidence: evidence})
	o.report = true
	return o
}

// insist repeats an order for as long as the log cannot be written, so that a full disk loses no
// evidence.
func (r *runner) insist(o *order) {
	for {
		_, unavailable := errors.AsType[*api.Problem](r.do(o))
		if !unavailable || r.g.damageOf(r.name) != "" || !r.g.life.sleep(retryDelay) {
			return
		}
	}
}

// poll asks the target about work that outlasts its request, until it ends or its time is up.
func (r *runner) poll(number uint64) {
	for {
		t := r.lane().Ticket(number)
		if t == nil || t.Phase != lanes.Polling || r.g.damageOf(r.name) != "" {
			return
		}
		until := t.Admission().Policy.Until
		deadline := until.Timeout.After(t.PhaseSince)
		if !r.g.life.sleep(min(time.Duration(until.Every), deadline.Sub(r.g.now()))) {
			return
		}
		switch evidence := r.g.regime.Load().channels.Poll(r.g.life, dispatchOf(t), t.Poll.Path); {
		case r.g.life.Err() != nil: // the next start polls on
			return
		case evidence.Outcome != "":
			r.report(t, evidence)
		case !r.g.now().Before(deadline):
			detail := fmt.Sprintf("the work did not finish within %s", until.Timeout)
			if evidence.Detail != "" {
				detail += "; the last poll: " + evidence.Detail
			}
			r.report(t, events.Evidence{Outcome: events.Unknown, Detail: detail, Poll: evidence.Poll})
		case evidence.Poll != nil && evidence.Poll.Status != "" && *evidence.Poll != *t.Poll:
			r.report(t, evidence)
		}
	}
}

// resume takes up the open tickets that the last run left.
func (r *runner) resume() {
	for t := range r.lane().Tickets(0) {
		switch {
		case t.Phase == lanes.Sending:
			if r.do(command(lanes.Report{Ticket: t.Number, Attempt: t.Attempt, Evidence: interrupted})) != nil {
				r.g.chores.start(func() { r.report(t, interrupted) })
			}
		case t.Phase == lanes.Polling:
			r.g.chores.start(func() { r.poll(t.Number) })
		case t.State.Unsent() && len(t.Admission().After) > 0:
			r.g.chores.start(func() { r.followAfter(t) })
		}
	}
}

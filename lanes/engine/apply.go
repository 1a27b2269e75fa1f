package engine

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// apply makes a transaction that is in the log the lane's state, and acts on its events.
func (w *writer) apply(tx *Tx) {
	if tx.validated {
		w.validated = tx.snapshot
	}
	if len(tx.steps) == 0 {
		return
	}
	opts, before := &w.engine.opts, w.lane()
	if tx.steps[0].Event.Kind == events.Recovered {
		w.reset(before, tx.lane)
	}
	opts.Index.Add(tx.lane, tx.head.Hash, tx.steps...)
	opts.OnCommit(tx.head)
	for _, step := range tx.steps {
		w.updateTracking(step)
	}
	w.publish(tx)
	for _, step := range tx.steps {
		w.startEffects(step, tx)
	}
	opts.Feed.Publish(before, tx.lane, tx.steps)
}

// updateTracking runs before the new state can be seen, so that a ticket that has left the lane is
// always in the cache of closed ones.
func (w *writer) updateTracking(step index.Step) {
	e, event := w.engine, step.Event
	for _, t := range step.About {
		if event.Kind == events.Accepted {
			w.track(t)
			continue
		}
		if event.Preview != nil || event.Check != nil {
			e.opts.Quota.Reweigh(t.Admission(), projections.OpenWeight(t))
		}
		e.opts.Waiters.Update(t)
		if !t.State.Open() {
			w.untrack(t)
			e.closedTickets.add(t)
		}
	}
	if event.Kind == events.Erased {
		e.closedTickets.remove(api.Ref{Lane: w.name, Ticket: event.Ticket})
	}
	if w == e.control && projections.IsSetting(event.Kind) {
		current := e.Snapshot()
		e.Install(current.Config, current.Channels, current.Settings.After(event))
	}
}

// track is called once for each open ticket, when it is accepted or its lane is loaded.
func (w *writer) track(t *lanes.Ticket) {
	a := t.Admission()
	w.engine.opts.Quota.Hold(t.Caller(), w.name, a, projections.OpenWeight(t))
	w.duplicates[a.Fingerprint] = t.Number
	if len(a.After) > 0 && t.State.Unsent() {
		w.blocked[t.Number] = true
	}
	w.engine.opts.Waiters.Update(t)
}

func (w *writer) untrack(t *lanes.Ticket) {
	a := t.Admission()
	w.engine.opts.Quota.Release(a)
	delete(w.blocked, t.Number)
	if w.duplicates[a.Fingerprint] == t.Number {
		delete(w.duplicates, a.Fingerprint)
	}
}

// publish lets the new state be seen and wakes those who wait for a ticket that it settles.
func (w *writer) publish(tx *Tx) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.head = tx.head
	w.state.Store(tx.lane)
	for _, step := range tx.steps {
		if i := slices.IndexFunc(step.About, func(t *lanes.Ticket) bool { return t.State.Settled() }); i >= 0 {
			w.notifySettled(step.About[i].Number)
		}
	}
}

// startEffects starts the work that an event calls for. This is the only path to a send.
func (w *writer) startEffects(step index.Step, tx *Tx) {
	e, event := w.engine, step.Event
	observed := Observation{Event: event}
	if event.Ticket != 0 && len(step.About) > 0 { // an erased ticket has left its lane
		t := step.About[0]
		observed.SinceAccepted = event.Time.Sub(t.Accepted.Time)
		switch {
		case event.Kind == events.Dispatched:
			w.expectReport()
			targets, releaseSlot := tx.snapshot.Channels, tx.handOverSlot(t)
			e.sends.start(func() { w.send(t, targets, releaseSlot) })
		case event.Kind == events.Accepted && w.blocked[t.Number]:
			e.Go(func() { w.awaitDependencies(t) })
		case event.Kind == events.Concluded && t.State == lanes.Unknown:
			e.opts.Logger.Warn("an outcome is unknown, and its lane is held", "lane", w.name, "ticket", t.Number)
		}
	}
	if event.WantsPreview || event.Outcome == events.Unknown && event.Kind == events.Concluded || event.Kind == events.Recovered {
		for _, t := range step.About {
			w.startProbes(tx.lane.Ticket(t.Number))
		}
	}
	e.opts.Observe(observed)
}

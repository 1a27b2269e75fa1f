package gateway

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// adopt makes a draft that is in the log the lane's state, and acts on its events.
func (r *runner) adopt(d *draft) {
	if d.judged {
		r.judged = d.regime
	}
	if len(d.steps) == 0 {
		return
	}
	g, before := r.g, r.lane()
	if d.steps[0].Event.Kind == events.Recovered {
		r.startOver(before, d.lane)
	}
	g.index.Add(d.lane, d.head.Hash, d.steps...)
	g.checkpoints.note(d.head)
	for _, step := range d.steps {
		r.keepBooks(step)
	}
	r.publish(d)
	for _, step := range d.steps {
		r.act(step, d)
	}
	g.feed.publish(before, d.lane, d.steps)
}

// startOver swaps the open tickets of a damaged lane for those that its recovery leaves.
func (r *runner) startOver(before, after *lanes.Lane) {
	for t := range before.Tickets(0) {
		r.untrack(t)
		r.g.callers.forget(t)
	}
	for t := range after.Tickets(0) {
		r.track(t)
	}
	r.g.recent.clear()
	r.g.damage.Delete(r.name)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state.Store(after)
	for number := range r.settled {
		r.announce(number)
	}
}

// keepBooks runs before the new state can be seen, so that a ticket that has left the lane is
// always to be found among the recent ones.
func (r *runner) keepBooks(step index.Step) {
	e := step.Event
	for _, t := range step.About {
		if e.Kind == events.Accepted {
			r.track(t)
			continue
		}
		r.g.callers.note(t)
		if !t.State.Open() {
			r.untrack(t)
			r.g.recent.add(t)
		}
	}
	if r.name == events.ControlLane && projections.IsSetting(e.Kind) {
		now := r.g.regime.Load()
		r.g.enact(now.config, now.channels, now.settings.After(e))
	}
}

func (r *runner) track(t *lanes.Ticket) {
	a := t.Admission()
	r.g.quota.hold(t.Caller(), r.name, a, projections.EventWeight(t.Accepted))
	r.twins[a.Fingerprint] = t.Number
	if len(a.After) > 0 && t.State.Unsent() {
		r.blocked[t.Number] = true
	}
	r.g.callers.note(t)
}

func (r *runner) untrack(t *lanes.Ticket) {
	a := t.Admission()
	r.g.quota.release(a)
	delete(r.blocked, t.Number)
	if r.twins[a.Fingerprint] == t.Number {
		delete(r.twins, a.Fingerprint)
	}
}

// publish lets the new state be seen and wakes those who wait for a ticket that it settles.
func (r *runner) publish(d *draft) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.head = d.head
	r.state.Store(d.lane)
	for _, step := range d.steps {
		if i := slices.IndexFunc(step.About, func(t *lanes.Ticket) bool { return t.State.Settled() }); i >= 0 {
			r.announce(step.About[i].Number)
		}
	}
}

func (r *runner) announce(number uint64) {
	if settled := r.settled[number]; settled != nil {
		close(settled)
		delete(r.settled, number)
	}
}

// act starts what an event calls for. This is the only path to a send.
func (r *runner) act(step index.Step, d *draft) {
	e, observed := step.Event, Observation{Event: step.Event}
	if e.Ticket != 0 {
		t := step.About[0]
		observed.SinceAccepted = e.Time.Sub(t.Accepted.Time)
		switch {
		case e.Kind == events.Dispatched:
			r.expectAnswer()
			reach, release := d.regime.channels, d.passSlot(t)
			r.g.sends.start(func() { r.send(t, reach, release) })
		case e.Kind == events.Accepted && r.blocked[t.Number]:
			r.g.chores.start(func() { r.followAfter(t) })
		case t.State == lanes.Unknown:
			r.g.parts.Logger.Warn("an outcome is unknown, and its lane is held", "lane", r.name, "ticket", t.Number)
		}
	}
	r.g.parts.Observe(observed)
}

package engine

import (
	"context"
	"errors"
	"iter"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// Lane returns a lane's state as of its last commit, or nil if it is not in memory. A lane that has
// open tickets or grants, or is paused or damaged, always is.
func (e *Engine) Lane(name string) *lanes.Lane {
	if w := e.writers.loaded(name); w != nil {
		return w.lane()
	}
	return nil
}

// LoadLane is Lane for a lane that may have to be loaded first.
func (e *Engine) LoadLane(ctx context.Context, name string) (*lanes.Lane, error) {
	w, err := e.writer(ctx, name)
	return w.lane(), err
}

// Lanes yields the lanes in memory by name, starting at a name.
func (e *Engine) Lanes(from string) iter.Seq[*lanes.Lane] {
	return func(yield func(*lanes.Lane) bool) {
		for w := range e.writers.from(from) {
			if !yield(w.lane()) {
				return
			}
		}
	}
}

// LanesIn is Lanes for those of a view.
func (e *Engine) LanesIn(v access.View, from string) iter.Seq[*lanes.Lane] {
	named := func(from string) iter.Seq2[string, *lanes.Lane] {
		return func(yield func(string, *lanes.Lane) bool) {
			e.Lanes(from)(func(l *lanes.Lane) bool { return yield(l.Name, l) })
		}
	}
	return func(yield func(*lanes.Lane) bool) {
		access.InView(v, from, named)(func(_ string, l *lanes.Lane) bool { return yield(l) })
	}
}

// Exists reports whether a lane has, or had, any record. It loads nothing.
func (e *Engine) Exists(name string) bool {
	if l := e.Lane(name); l != nil && l.Position > 0 {
		return true
	}
	return e.opts.Index.Head(name).Position > 0 || e.Damage(name) != ""
}

// Ticket returns a ticket as it stands, or nil, and for an open ticket its lane too.
func (e *Engine) Ticket(ctx context.Context, ref api.Ref) (*lanes.Lane, *lanes.Ticket, error) {
	l := e.Lane(ref.Lane)
	if l == nil {
		t, err := e.opts.Index.Ticket(ctx, ref)
		if t != nil && t.State.Open() { // its lane has been loaded since, so the ticket is newer than this call
			t = nil
		}
		return nil, t, problem.Unreadable(err)
	}
	if t := l.Ticket(ref.Ticket); t != nil || ref.Ticket > l.LastTicket {
		return l, t, nil
	}
	if t := e.closedTickets.get(ref); t != nil {
		return nil, t, nil
	}
	t, err := e.opts.Index.Ticket(ctx, ref)
	if err == nil && (t == nil || t.State.Open()) { // it closed after the index was last written
		if err = e.FlushIndex(); err == nil {
			t, err = e.opts.Index.Ticket(ctx, ref)
		}
	}
	if t != nil && t.State.Open() {
		return nil, nil, problem.Unreadable(errors.New("the index lacks the last events of " + ref.String()))
	}
	return nil, t, problem.Unreadable(err)
}

// FlushIndex makes the index hold every event that was acknowledged before the call.
func (e *Engine) FlushIndex() error {
	if e.opts.Index.Dirty() {
		e.commits.Lock()
		err := e.CheckNoneInDoubt()
		if err == nil {
			e.opts.Index.Cut()
		}
		e.commits.Unlock()
		if err != nil {
			return err
		}
	}
	return e.opts.Index.Write()
}

// FreeMemory flushes the index, and then drops the idle lanes and closed tickets that it holds.
func (e *Engine) FreeMemory() error {
	if err := e.FlushIndex(); err != nil {
		return err
	}
	e.closedTickets.age()
	e.writers.evictIdle(e.opts.Index.Through(), func(lane string) bool { return lane == events.ControlLane || e.Damage(lane) != "" })
	return nil
}

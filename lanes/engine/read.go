package engine

import (
	"context"
	"errors"
	"iter"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections"
)

// Lane returns a lane's state as of its last commit, or nil if it is not in memory. A lane that is
// active or damaged always is, unless it is parked, which only one with a [projections.Backlog] can be.
func (e *Engine) Lane(name string) *lanes.Lane {
	if w, _ := e.writers.loaded(name); w != nil {
		return w.lane()
	}
	return nil
}

// LoadLane is Lane for a lane that may have to be loaded first.
func (e *Engine) LoadLane(ctx context.Context, name string) (*lanes.Lane, error) {
	w, err := e.writer(ctx, name)
	if err != nil {
		return nil, err
	}
	return w.lane(), nil
}

// Lanes yields the lanes in memory by name.
func (e *Engine) Lanes() iter.Seq[*lanes.Lane] {
	return func(yield func(*lanes.Lane) bool) {
		for _, s := range e.writers.from("") {
			if s.inMemory() && !yield(s.writer.lane()) {
				return
			}
		}
	}
}

// LanesIn yields the summary and the state of a view's lanes by name, starting at a name. It yields the
// parked ones too, without a state.
func (e *Engine) LanesIn(v access.View, from string) iter.Seq2[api.Lane, *lanes.Lane] {
	return func(yield func(api.Lane, *lanes.Lane) bool) {
		access.InView(v, from, e.writers.from)(func(name string, s slot) bool {
			if !s.inMemory() {
				return yield(s.parked.Lane(name), nil)
			}
			l := s.writer.lane()
			return yield(e.Summary(l), l)
		})
	}
}

// Summary returns what a list of lanes says of one.
func (e *Engine) Summary(l *lanes.Lane) api.Lane {
	view := projections.Lane(l)
	view.Damage = e.Damage(l.Name)
	return view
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
	w, err := e.activeWriter(ctx, ref.Lane)
	if err != nil {
		return nil, nil, err
	}
	if w == nil {
		t, err := e.opts.Index.Ticket(ctx, ref)
		if t != nil && t.State.Open() { // its lane has been loaded since, so the ticket is newer than this call
			t = nil
		}
		return nil, t, problem.Unreadable(err)
	}
	l := w.lane()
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

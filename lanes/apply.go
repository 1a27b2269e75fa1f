package lanes

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Apply applies e to the lane, which keeps the pointer, and returns the tickets that e is about.
// It refuses an illegal event with a *Violation and then leaves the lane as it was.
func (l *Lane) Apply(e *events.Event) ([]*Ticket, error) {
	if err := l.check(e); err != nil {
		return nil, err
	}
	l.Position, l.LastID, l.Epoch = e.Position, e.ID, e.Epoch
	switch e.Kind {
	case events.Accepted:
		l.LastTicket = e.Ticket
		t := Fold([]*events.Event{e})
		l.replace(nil, t)
		return []*Ticket{t}, nil
	case events.CardShown:
		l.Shown = e.Ticket
	case events.Granted:
		l.Grants = append(slices.Clip(l.Grants), grantOf(l.Ticket(e.Ticket), e))
	case events.GrantEnded:
		l.Grants = slices.DeleteFunc(slices.Clone(l.Grants), func(g Grant) bool { return g.Position == e.Link })
	case events.Erased:
		return nil, nil // the lane holds only open tickets
	case events.Paused:
		l.pause(e)
	case events.Restored:
		l.Restored, l.Restoring, l.Floor = true, true, max(l.Floor, e.LastTicket)
		l.pause(e)
	case events.Checkpointed:
		l.Restoring = false
	case events.Resumed:
		l.Paused, l.Restored = false, false
	case events.Recovered:
		l.LastTicket, l.Grants = e.LastTicket, nil
		if l.Name == events.ControlLane {
			l.pause(e)
		}
		return l.advance(e, slices.Collect(l.Tickets(0))), nil
	}
	if e.Ticket == 0 {
		return nil, nil
	}
	return l.advance(e, []*Ticket{l.Ticket(e.Ticket)}), nil
}

func (l *Lane) pause(e *events.Event) { l.Paused, l.PausedAt = true, e.Position }

func (l *Lane) advance(e *events.Event, tickets []*Ticket) []*Ticket {
	for i, old := range tickets {
		tickets[i] = old.after(e)
		l.replace(old, tickets[i])
	}
	return tickets
}

// ChangesTicket reports whether an event of this kind alters the tickets that it is about.
func ChangesTicket(kind events.Kind) bool { return kind != events.CardShown && kind != events.Granted }

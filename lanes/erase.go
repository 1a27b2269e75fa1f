package lanes

import "github.com/inturn-gateway/inturn/events"

// Erase records that bodies of a closed ticket's events are to be removed, with what remains of them.
type Erase struct {
	By     Actor
	Reason string
	Ticket uint64
	Kept   []events.Kept
}

func (c Erase) decide(d *decision) error {
	if !d.isClosed(c.Ticket) {
		return ErrWrongState
	}
	e := d.emit(events.Erased, c.Ticket, c.By, c.Reason)
	e.Kept, e.Public = c.Kept, events.AppendPositions(nil, c.Kept)
	return nil
}

func (l *Lane) isClosed(ticket uint64) bool {
	return ticket != 0 && ticket <= l.LastTicket && l.Ticket(ticket) == nil
}

func (l *Lane) checkErasure(e *events.Event) error {
	if !l.isClosed(e.Ticket) {
		return violation(WholeLog, "ticket %d was erased before it was final", e.Ticket)
	}
	if _, err := events.ParsePositions(e.Public); err != nil {
		return violation(WholeLog, "%v", err)
	}
	return nil
}

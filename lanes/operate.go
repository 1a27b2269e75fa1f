package lanes

import (
	"fmt"

	"github.com/inturn-gateway/inturn/events"
)

// Tick ends the tickets and grants whose time is up.
type Tick struct {
	Limit int // if set, how many tickets to end in one step
}

func (c Tick) decide(d *decision) error {
	timer := Actor{Via: ViaTimer}
	d.deadlines.Scan(func(t *Ticket) bool {
		switch policy := &t.Admission().Policy; {
		case d.now.Before(t.Deadline), c.Limit > 0 && len(d.events) == c.Limit:
			return false
		case t.State == Pending:
			d.emit(events.Expired, t.Number, timer, fmt.Sprintf("no decision within %s", policy.Expires))
		case t.State == Approved:
			d.emit(events.Expired, t.Number, timer, fmt.Sprintf("approved, but not sent within %s", policy.StaleAfter))
		default:
			d.giveUp(t, fmt.Sprintf("its %s for retries are over", policy.RetryWindow))
		}
		return true
	})
	return EndGrants{By: timer, Reason: "it ran out", Where: func(g Grant) bool { return !d.now.Before(g.Until) }}.decide(d)
}

// EndGrants ends the grants that Where selects.
type EndGrants struct {
	By     Actor
	Reason string
	Where  func(Grant) bool
}

func (c EndGrants) decide(d *decision) error {
	for _, g := range d.Grants {
		if c.Where(g) {
			d.emit(events.GrantEnded, 0, c.By, c.Reason).Link = g.Position
		}
	}
	return nil
}

// SetPause stops a lane from sending, or lets it send again. A paused lane still takes tickets and
// decisions, and a call in flight runs to its end.
type SetPause struct {
	By     Actor
	Paused bool
	Reason string
}

func (c SetPause) decide(d *decision) error {
	switch {
	case c.Paused && !d.Paused:
		d.emit(events.Paused, 0, c.By, c.Reason)
	case !c.Paused && d.Paused:
		d.emit(events.Resumed, 0, c.By, c.Reason)
	}
	return nil
}

// Recover starts a lane again from its last sound record, past all that may have been lost. Its
// open tickets become unknown, because the lost records may have sent them.
type Recover struct {
	By     Actor
	Reason string
	// The highest position and ticket number that may have been used.
	LastPosition, LastTicket uint64
}

func (c Recover) decide(d *decision) error {
	e := d.emit(events.Recovered, 0, c.By, c.Reason)
	e.Link, e.Position, e.LastTicket = d.Position, max(d.Position, c.LastPosition)+1, max(d.LastTicket, c.LastTicket)
	return nil
}

// NoteRestore records in the control lane that the log has gone back in time, and pauses it.
type NoteRestore struct {
	By    Actor
	Floor uint64 // the highest ticket number that any lane may have used
}

func (c NoteRestore) decide(d *decision) error {
	d.emit(events.Restored, 0, c.By, "").LastTicket = max(d.Floor, c.Floor)
	return nil
}

// Note records a fact in the control lane.
type Note struct {
	By     Actor
	Kind   events.Kind
	Body   events.Body
	Public []byte
}

func (c Note) decide(d *decision) error {
	e := d.emit(c.Kind, 0, c.By, "")
	e.Body, e.Public = c.Body, c.Public
	e.Actor, e.Via = c.By.Name, c.By.Via
	return nil
}

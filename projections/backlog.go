package projections

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// maxBacklog bounds the tickets that a call in a parked lane has to wait for to be read.
const maxBacklog = 16

// Backlog sums up a lane in which nothing happens until someone acts or a ticket expires: it has a
// few tickets of one agent, and all of them wait for their first vote. It has a fixed size.
type Backlog struct {
	Agent                      events.Pseudonym
	Position, LastTicket, Head uint64
	Tickets, Weight            int64
	// In Unix milliseconds, when the head was accepted and when the first ticket expires.
	HeadSince, Deadline int64
}

// BacklogOf reports false for a lane that a Backlog cannot stand for.
func BacklogOf(l *lanes.Lane) (Backlog, bool) {
	head := l.Head()
	if head == nil || l.Len() > maxBacklog || l.Paused || len(l.Grants) > 0 {
		return Backlog{}, false
	}
	b := Backlog{
		Agent: head.Accepted.By, Position: l.Position, LastTicket: l.LastTicket, Head: head.Number,
		Tickets: int64(l.Len()), HeadSince: head.Accepted.Time.UnixMilli(), Deadline: l.Deadline().UnixMilli(),
	}
	for t := range l.Tickets(0) {
		if !onlyWaits(t) || t.Accepted.By != b.Agent {
			return Backlog{}, false
		}
		b.Weight += int64(OpenWeight(t))
	}
	return b, true
}

func onlyWaits(t *lanes.Ticket) bool {
	a := t.Admission()
	return t.State == lanes.Pending && t.ChangedAt.Equal(t.Accepted.Time) && len(t.Votes) == 0 && !t.AwaitsPreview() &&
		a != nil && len(a.After) == 0 && !a.WhileConnected
}

// Lane returns the same summary as [Lane] does for the lane itself.
func (b *Backlog) Lane(name string) api.Lane {
	return api.Lane{
		Lane: name, Position: b.Position, LastTicket: b.LastTicket,
		Open: int(b.Tickets), Head: b.Head, HeadState: lanes.Pending, HeadSince: time.UnixMilli(b.HeadSince).UTC(),
	}
}

package projections

import (
	"time"

	"github.com/inturn-gateway/inturn/lanes"
)

// Next is the dispatcher. It returns the tickets that may be sent now, and when to ask again if
// one only waits for the pause before its next attempt. ready says whether a ticket waits for
// nothing outside its lane, and takeSlot whether its agent may have another call in flight.
func Next(l *lanes.Lane, now time.Time, ready, takeSlot func(*lanes.Ticket) bool) (send []uint64, again time.Time) {
	if l.Paused {
		return nil, again
	}
	l.InTurn(func(t *lanes.Ticket) bool {
		switch at := t.RetryAt(); {
		case !ready(t):
		case now.Before(at):
			again = Earliest(again, at)
		case !takeSlot(t):
			return false
		default:
			send = append(send, t.Number)
		}
		return true
	})
	return send, again
}

// Earliest returns the earlier of two times, of which zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

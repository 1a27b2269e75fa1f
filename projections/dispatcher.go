package projections

import (
	"time"

	"github.com/inturn-gateway/inturn/lanes"
)

// Next is the dispatcher. It returns the tickets that may be sent now, and when to ask again if
// one only waits for the pause before its next attempt. cleared says whether what a ticket comes
// after has succeeded.
func Next(l *lanes.Lane, now time.Time, cleared func(*lanes.Ticket) bool) (send []uint64, again time.Time) {
	if l.Paused {
		return nil, again
	}
	for t := range l.InTurn() {
		switch at := t.RetryAt(); {
		case !cleared(t):
		case !now.Before(at):
			send = append(send, t.Number)
		default:
			again = Earliest(again, at)
		}
	}
	return send, again
}

// Earliest returns the earlier of two times, of which zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

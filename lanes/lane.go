// Package lanes holds the rules of a lane. It has no clock, I/O or goroutine.
//
// [Decide] turns a command into events, and [Lane.Apply] applies an event to the state or refuses
// it as illegal. Apply reads only the event's clear header, so the live gateway, a restart and
// an auditor without a key all run the same code.
package lanes

import (
	"encoding/binary"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/inturn-gateway/inturn/events"
)

// Lane is the state of one lane: its counters and its open tickets. Any number of goroutines may
// read a Lane that nobody applies events to.
type Lane struct {
	Meta

	open      btree.Map[uint64, *Ticket]
	sendable  btree.Set[string]      // in an unordered lane, the tickets that await an attempt, by queueKey
	deadlines *btree.BTreeG[*Ticket] // the open tickets that have a deadline, earliest first
}

// Meta is the state of a lane apart from its open tickets. It holds nothing that is sealed.
type Meta struct {
	Name       string    `json:"name"`
	Position   uint64    `json:"position"`
	LastID     events.ID `json:"last_id"`
	Epoch      uint64    `json:"epoch,omitzero"`
	LastTicket uint64    `json:"last_ticket,omitzero"`
	Shown      uint64    `json:"shown,omitzero"` // the last ticket whose card was shown
	Paused     bool      `json:"paused,omitzero"`
	PausedAt   uint64    `json:"paused_at,omitzero"` // the position of the event that last paused it
	Grants     []Grant   `json:"grants,omitzero"`    // replaced, never changed in place

	// Only the control lane has these.
	Floor    uint64 `json:"floor,omitzero"`    // since the last restore, every lane's numbers go on above it
	Restored bool   `json:"restored,omitzero"` // a restore has paused it
	// Restoring lasts from a restore to the next checkpoint, by which every lane has dealt with it.
	Restoring bool `json:"restoring,omitzero"`
}

// NextTicket returns the number of the lane's next ticket, given the control lane's Floor.
func (m *Meta) NextTicket(floor uint64) uint64 { return max(m.LastTicket, floor) + 1 }

// NewLane returns an empty lane.
func NewLane(name string) *Lane { return Restore(Meta{Name: name}, nil) }

// Restore returns the lane that had this metadata and these open tickets.
func Restore(meta Meta, open []*Ticket) *Lane {
	l := &Lane{Meta: meta, deadlines: btree.NewBTreeGOptions(dueBefore, btree.Options{NoLocks: true, Degree: 8})}
	for _, t := range open {
		l.replace(nil, t)
	}
	return l
}

// Copy returns a lane that can be changed while l stays as it is. It takes constant time.
func (l *Lane) Copy() *Lane {
	return &Lane{Meta: l.Meta, open: *l.open.Copy(), sendable: *l.sendable.Copy(), deadlines: l.deadlines.Copy()}
}

// Unordered reports whether this is a lane of reads, which wait for nothing.
func (m *Meta) Unordered() bool { return strings.HasPrefix(m.Name, events.ReadLanePrefix) }

// Len returns the number of open tickets.
func (l *Lane) Len() int { return l.open.Len() }

// Active reports whether the lane has open tickets or grants, or is paused.
func (l *Lane) Active() bool { return l.Len() > 0 || len(l.Grants) > 0 || l.Paused }

// Ticket returns an open ticket, or nil.
func (l *Lane) Ticket(number uint64) *Ticket {
	t, _ := l.open.Get(number)
	return t
}

// Head returns the only ticket that may be sent. An empty or unordered lane has none.
func (l *Lane) Head() *Ticket {
	if l.Unordered() {
		return nil
	}
	_, t, _ := l.open.Min()
	return t
}

// Ahead returns the number of the head if that is another ticket than this one, and otherwise 0.
func (l *Lane) Ahead(number uint64) uint64 {
	if head := l.Head(); head != nil && head.Number != number {
		return head.Number
	}
	return 0
}

// Tickets yields the open tickets in order, starting at a number.
func (l *Lane) Tickets(from uint64) iter.Seq[*Ticket] {
	return func(yield func(*Ticket) bool) {
		l.open.Ascend(from, func(_ uint64, t *Ticket) bool { return yield(t) })
	}
}

// InTurn visits the tickets that await an attempt and that no other ticket stands before, agent by
// agent and oldest first. When visit returns false, the rest of that agent's are passed over.
func (l *Lane) InTurn(visit func(*Ticket) bool) {
	if head := l.Head(); head != nil && head.awaitsAttempt() {
		visit(head)
	}
	for from, more := "", l.sendable.Len() > 0; more; {
		more = false
		l.sendable.Ascend(from, func(key string) bool {
			t := l.Ticket(binary.BigEndian.Uint64([]byte(key[len(events.Pseudonym{}):])))
			if more = !visit(t); more {
				from = queueKey(t.Accepted.By, math.MaxUint64)
			}
			return !more
		})
	}
}

// queueKey sorts tickets by agent and then by number.
func queueKey(agent events.Pseudonym, number uint64) string {
	return string(binary.BigEndian.AppendUint64(agent[:], number))
}

// Deadline returns when [Tick] next has something to do, or the zero time.
func (l *Lane) Deadline() time.Time {
	var first time.Time
	if t, ok := l.deadlines.Min(); ok {
		first = t.Deadline
	}
	for _, g := range l.Grants {
		if first.IsZero() || g.Until.Before(first) {
			first = g.Until
		}
	}
	return first
}

// replace puts a ticket's new version in the place of the old one, which may be nil.
func (l *Lane) replace(old, t *Ticket) {
	if old != nil && !old.Deadline.IsZero() {
		l.deadlines.Delete(old)
	}
	if !t.Deadline.IsZero() {
		l.deadlines.Set(t)
	}
	if l.Unordered() && t.awaitsAttempt() {
		l.sendable.Insert(queueKey(t.Accepted.By, t.Number))
	} else if l.sendable.Len() > 0 {
		l.sendable.Delete(queueKey(t.Accepted.By, t.Number))
	}
	if t.State.Open() {
		l.open.Set(t.Number, t)
	} else {
		l.open.Delete(t.Number)
	}
}

func dueBefore(a, b *Ticket) bool {
	return a.Deadline.Before(b.Deadline) || a.Deadline.Equal(b.Deadline) && a.Number < b.Number
}

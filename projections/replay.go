// Package projections holds the views that are rebuilt by replaying the log: the dispatcher, cards,
// lanes and Activity. None of them writes to the log or sends.
//
// What they say of a running lane includes every acknowledged event. What spans lanes is in package
// index, and the auditor's verdict in package audit.
package projections

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// ErrBrokenChain reports a record whose hash does not follow from the records before it.
var ErrBrokenChain = errors.New("the hash chain is broken: this record or the one before it was altered, dropped or moved")

// Replay checks the stored records of one lane against the hash chain and the rules, and applies them.
type Replay struct {
	Lane *lanes.Lane
	Head events.Head // the last sound record
	// Damage is the first fault since the last recovery. While it is set, records are skipped
	// until one recovers the lane from Head.
	Damage     *events.DamageError
	Recoveries []Recovery
	// About holds the tickets that the last record taken was about.
	About []*lanes.Ticket
}

// Recovery is a recovered event: the records between After and Position are given up.
type Recovery struct {
	After, Position uint64
	Time            time.Time
	Damage          *events.DamageError // nil if nothing lay between
}

// NewReplay starts at the beginning of a lane.
func NewReplay(log events.ID, lane string) *Replay {
	return &Replay{Lane: lanes.NewLane(lane), Head: events.Origin(log, lane)}
}

// GaveUp reports whether a position lies in the gap of a recovery.
func (r *Replay) GaveUp(position uint64) bool {
	return slices.ContainsFunc(r.Recoveries, func(g Recovery) bool { return g.After < position && position < g.Position })
}

// Add takes the next stored record and returns its event, with a body if there is a key. It reports
// false for a record that is at fault or lies behind one that is.
func (r *Replay) Add(record *events.Record, key *events.ReadingKey) (events.Event, bool) {
	e, err := key.Open(record)
	if !r.AddOpened(record, &e, err) {
		return events.Event{}, false
	}
	return e, true
}

// AddOpened is Add for a record that the caller has opened, as e or with an error. The lane keeps e.
func (r *Replay) AddOpened(record *events.Record, e *events.Event, openErr error) bool {
	recovery := record.Kind == events.Recovered
	if r.Damage != nil && !recovery {
		return false
	}
	err := cmp.Or(r.checkChain(record), openErr)
	if err == nil {
		r.About, err = r.Lane.Apply(e)
	}
	if err != nil {
		r.Fail(err)
		return false
	}
	if recovery {
		r.Recoveries = append(r.Recoveries, Recovery{After: e.Link, Position: e.Position, Time: e.Time, Damage: r.Damage})
	}
	r.Head, r.Damage = record.Head(), nil
	return true
}

func (r *Replay) checkChain(record *events.Record) error {
	switch {
	case record.Follows(r.Head.Hash):
		return nil
	case record.Position != r.Head.Position+1:
		return fmt.Errorf("%w (position %d follows position %d)", ErrBrokenChain, record.Position, r.Head.Position)
	default:
		return ErrBrokenChain
	}
}

// Fail marks the lane as damaged after its head, unless it already is.
func (r *Replay) Fail(err error) {
	if r.Damage != nil {
		return
	}
	if damage, ok := errors.AsType[*events.DamageError](err); ok {
		err = damage.Cause
	}
	r.Damage = &events.DamageError{Lane: r.Head.Lane, Position: r.Head.Position + 1, Cause: err}
}

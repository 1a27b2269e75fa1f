package engine

import (
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/projections/index"
)

// TxBytes is the size past which a transaction takes no further request.
const TxBytes = 2 << 20

// Tx is a transaction: a copy of a lane with the events decided so far. They are stored together or
// not at all. A Tx is valid only inside [Request.Decide].
type Tx struct {
	writer   *writer
	snapshot *Snapshot
	now      time.Time

	after uint64 // the stored position that the transaction follows
	lane  *lanes.Lane
	head  events.Head

	steps     []index.Step
	records   []events.Record
	size      int
	slots     map[uint64]quota.Flow // by ticket, those held for its dispatches
	preflight *lanes.Ticket         // the head, if it is in turn and its target has to be read first
	cleared   *clearance            // what those reads found
	validated bool                  // every unsent ticket has been revalidated under the snapshot
	onDrop    []func()
	violation error // the rules refused what they had decided; nothing may be stored
}

func (w *writer) begin() *Tx {
	return &Tx{
		writer: w, snapshot: w.engine.Snapshot(), now: w.engine.opts.Now(),
		after: w.head.Position, lane: w.lane().Copy(), head: w.head,
	}
}

// Do decides a command and adds its events.
func (tx *Tx) Do(c lanes.Command) error {
	decided, err := lanes.Decide(tx.lane, c, tx.now)
	if err != nil {
		return err
	}
	for _, e := range decided {
		if err := tx.add(e); err != nil {
			tx.violation = fmt.Errorf("lane %s: %w", e.Lane, err)
			return tx.violation
		}
	}
	return nil
}

// Try is Do for a command whose refusal only means that there is nothing to do.
func (tx *Tx) Try(c lanes.Command) { _ = tx.Do(c) }

// Lane returns the lane as the transaction leaves it so far. Only Do may change it.
func (tx *Tx) Lane() *lanes.Lane { return tx.lane }

// Head returns the lane's last record, counting those of the transaction.
func (tx *Tx) Head() events.Head { return tx.head }

// LastEvent returns the event that was added last. There must be one.
func (tx *Tx) LastEvent() *events.Event { return tx.steps[len(tx.steps)-1].Event }

// Snapshot returns the snapshot under which the transaction decides.
func (tx *Tx) Snapshot() *Snapshot { return tx.snapshot }

// Now returns the time of the transaction's events.
func (tx *Tx) Now() time.Time { return tx.now }

// OnDrop arranges for undo to be called once it is certain that the transaction is not in the log.
func (tx *Tx) OnDrop(undo func()) { tx.onDrop = append(tx.onDrop, undo) }

func (tx *Tx) drop() {
	for _, undo := range tx.onDrop {
		undo()
	}
}

// Epoch returns the epoch that the transaction's events carry.
func (tx *Tx) Epoch() uint64 { return tx.writer.engine.epoch }

// Duplicate returns the last open ticket of the lane that makes the same call, or 0.
func (tx *Tx) Duplicate(fingerprint string) uint64 {
	number := tx.writer.duplicates[fingerprint]
	for t := range tx.lane.Tickets(tx.writer.lane().LastTicket + 1) {
		if t.Admission().Fingerprint == fingerprint {
			number = t.Number
		}
	}
	if tx.lane.Ticket(number) == nil {
		return 0
	}
	return number
}

func (tx *Tx) add(e *events.Event) error {
	e.ID, e.Epoch = tx.writer.engine.ids.Next(tx.now), tx.Epoch()
	record, err := tx.writer.engine.opts.Keys.Seal(e, tx.head.Hash)
	if err != nil {
		return err
	}
	about, err := tx.lane.Apply(e)
	if err != nil {
		return err
	}
	tx.steps, tx.records = append(tx.steps, index.Step{Event: e, About: about}), append(tx.records, record)
	tx.head, tx.size = record.Head(), tx.size+len(record.Raw)
	return nil
}

func (tx *Tx) full() bool { return tx.size >= TxBytes }

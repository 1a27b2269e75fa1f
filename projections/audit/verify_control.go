package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// control is what the control lane and its signed checkpoints say of the rest of the log.
type control struct {
	notes []signedNote
	lanes map[string]*expectation
	last  events.ID // of its last sound record
	kept  time.Time // of the latest checkpoint of the auditor's that it bears out
	// floors has the id of the first restore that set each floor.
	floors map[uint64]events.ID
}

// hasFloor reports whether an earlier restore set the floor that an acceptance jumps to.
func (c *control) hasFloor(accepted *events.Record) bool {
	id, found := c.floors[accepted.LastTicket]
	return found && id.Compare(accepted.ID) < 0
}

// expectation is what the control lane says of one lane.
type expectation struct {
	heads  []checkpointedHash
	latest uint64 // the highest position in heads
	signed uint64 // the highest one under a signed checkpoint
}

// checkpointedHash is the hash that a checkpoint gives for a position.
type checkpointedHash struct {
	position uint64
	hash     events.Hash
}

type signedNote struct {
	events.Checkpoint
	kept  bool // by the auditor, and not by the log
	found bool // in the control lane
}

func (n *signedNote) String() string {
	if n.kept {
		return "your checkpoint"
	}
	return "the log's signed checkpoint"
}

func (v *verifier) checkControl(ctx context.Context) error {
	v.openNotes()
	walk := v.newWalk(events.ControlLane, nil)
	for next := range v.read(ctx, events.ControlLane) {
		if err := walk.take(next, v.takeControl); err != nil {
			return err
		}
	}
	var signed uint64
	if v.verdict.Checkpoint != nil {
		signed = v.verdict.Checkpoint.Position
	}
	fault := walk.conclude(signed)
	for i := range v.control.notes {
		fault = cmp.Or(fault, v.missingNote(&v.control.notes[i], walk.replay.Head.Position))
	}
	v.verdict.add(fault)
	return nil
}

// openNotes checks the signatures of the log's own checkpoint and of the auditor's.
func (v *verifier) openNotes() {
	signer := cmp.Or(v.options.Signer, v.source.Signer)
	for i, text := range slices.Insert(slices.Clone(v.options.Checkpoints), 0, v.source.Note) {
		checkpoint, err := events.OpenCheckpoint(text, signer)
		switch note := (signedNote{Checkpoint: checkpoint, kept: i > 0}); {
		case len(text) == 0:
			v.verdict.add(faultf("", 0, SignedLog, "%s is missing, so nothing shows that the log is whole", &note))
		case !note.kept && signer != v.source.Signer:
			v.verdict.add(faultf("", 0, SignedLog, "the log's signer is %.200q, and not %s", v.source.Signer, signer))
		case err != nil:
			v.verdict.add(faultf("", 0, SignedLog, "%s does not hold: %v", &note, err))
		case checkpoint.Log != v.source.Log:
			v.verdict.add(faultf("", 0, SignedLog, "%s is of log %s, and this is log %s", &note, checkpoint.Log, v.source.Log))
		default:
			v.control.notes = append(v.control.notes, note)
		}
	}
}

// takeControl learns from a sound record of the control lane.
func (v *verifier) takeControl(record *events.Record) *Fault {
	v.control.last = record.ID
	switch record.Kind {
	case events.LaneRegistered:
		v.control.expect(string(record.Public))
	case events.Restored:
		v.verdict.Restores = append(v.verdict.Restores, Moment{record.Position, record.Time})
		v.control.floors[record.LastTicket] = cmp.Or(v.control.floors[record.LastTicket], record.ID)
	case events.Checkpointed:
		heads, err := events.ParseHeads(record.Public)
		if err != nil {
			return faultf(record.Lane, record.Position, lanes.WholeLog, "%v", err)
		}
		for _, head := range heads {
			e := v.control.expect(head.Lane)
			e.heads, e.latest = append(e.heads, checkpointedHash{head.Position, head.Hash}), max(e.latest, head.Position)
		}
	}
	for i := range v.control.notes {
		if note := &v.control.notes[i]; note.Position == record.Position && note.Hash == record.Hash {
			v.verdict.Checkpoint = &Moment{record.Position, record.Time}
			v.control.confirm(note, record.Time)
		}
	}
	return nil
}

func (c *control) expect(lane string) *expectation {
	if c.lanes[lane] == nil {
		c.lanes[lane] = new(expectation)
	}
	return c.lanes[lane]
}

func (c *control) confirm(note *signedNote, at time.Time) {
	note.found = true
	if note.kept {
		c.kept = at
	}
	for _, e := range c.lanes {
		e.signed = e.latest
	}
}

// missingNote explains a checkpoint that the control lane, which ends at a position, does not hold.
func (v *verifier) missingNote(note *signedNote, end uint64) *Fault {
	if note.found {
		return nil
	}
	if note.Position > end {
		return faultf(events.ControlLane, end+1, SignedLog,
			"%s names position %d, but the lane ends at %d: the log was cut, or this is an older copy", note, note.Position, end)
	}
	cause := "the log was rewritten, or rolled back and continued"
	if n := len(v.verdict.Restores); n > 0 {
		cause += fmt.Sprintf("; it was restored from a backup at position %d", v.verdict.Restores[n-1].Position)
	}
	return faultf(events.ControlLane, note.Position, SignedLog, "this position is not what %s says it was: %s", note, cause)
}

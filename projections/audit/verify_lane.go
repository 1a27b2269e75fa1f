package audit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/prefetch"
)

// progressEvery is how many events lie between two reports of progress.
const progressEvery = 1 << 14

// stored is a record, the error in its place, or the end of a lane.
type stored struct {
	record events.Record
	err    error
	end    bool
}

// read yields lane after lane, and reads on while the caller checks what it has.
func (v *verifier) read(ctx context.Context, names ...string) iter.Seq[*stored] {
	return prefetch.Ahead(func(yield func(stored, int) bool) {
		for _, name := range names {
			for record, err := range v.source.Records.Read(ctx, name, 0) {
				if !yield(stored{record: record, err: err}, len(record.Raw)) {
					return
				}
			}
			if !yield(stored{end: true}, 0) {
				return
			}
		}
	}, func(*stored) {})
}

func (v *verifier) checkLanes(ctx context.Context, names []string) error {
	var w *walk
	var expected *expectation
	for next := range v.read(ctx, names...) {
		if w == nil {
			expected = cmp.Or(v.control.lanes[names[0]], new(expectation))
			w, names = v.newWalk(names[0], expected.heads), names[1:]
		}
		if err := w.take(next, w.compareWithControl); err != nil {
			return err
		}
		if next.end {
			v.verdict.add(w.conclude(expected.signed))
			w = nil
		}
	}
	return nil
}

// compareWithControl looks for what the control lane should have recorded before a record.
func (w *walk) compareWithControl(record *events.Record) *Fault {
	switch lane := w.replay.Head.Lane; {
	case w.controlHasGap(): // what is missing may have lain there
		return nil
	case w.control.lanes[lane] == nil && record.ID.Compare(w.control.last) < 0: // a later one may lie in a cut tail
		return faultf(lane, record.Position, lanes.WholeLog, "the control lane never registered this lane")
	case record.Kind == events.Accepted && record.LastTicket != 0 && !w.control.hasFloor(record):
		return faultf(lane, record.Position, lanes.TicketFirst, "its ticket follows number %d, and no restore set that floor", record.LastTicket)
	default:
		return nil
	}
}

func (v *verifier) controlHasGap() bool {
	return len(v.verdict.Recoveries) > 0 && v.verdict.Recoveries[0].Lane == events.ControlLane
}

// walk takes one lane through the chain, the rules and the heads that checkpoints gave for it.
type walk struct {
	*verifier
	replay *projections.Replay
	heads  []checkpointedHash // those still ahead, by position
	excuse uint64             // the position of the last recovery that gave something up
	fault  *Fault             // the first one that no recovery can mend

	missing      map[uint64][]missingBody // by the position of their erased event
	lastErasure  uint64                   // the position of the last erased event that a missing body names
	erasedTicket uint64                   // the ticket of the last erased event
}

func (v *verifier) newWalk(lane string, heads []checkpointedHash) *walk {
	slices.SortFunc(heads, func(a, b checkpointedHash) int { return cmp.Compare(a.position, b.position) })
	heads = slices.DeleteFunc(heads, func(m checkpointedHash) bool { return m.position == 0 })
	return &walk{verifier: v, replay: projections.NewReplay(v.source.Log, lane), heads: heads, missing: map[uint64][]missingBody{}}
}

// take checks the lane's next record, and shows it to visit if it is sound.
func (w *walk) take(next *stored, visit func(*events.Record) *Fault) error {
	if _, damaged := errors.AsType[*events.DamageError](next.err); damaged {
		w.replay.Fail(next.err)
		return nil
	} else if next.err != nil || next.end {
		return next.err
	}
	record := &next.record
	// The rules get no key, so that their verdict is the same with and without one.
	if _, sound := w.replay.Add(record, nil); !sound {
		return nil
	}
	bodyFault, err := w.bodies.check(record)
	if err != nil {
		return err
	}
	w.fault = cmp.Or(w.fault, w.passHeads(record), bodyFault, w.passErasure(record), visit(record))
	w.count(record)
	return nil
}

func (w *walk) passHeads(record *events.Record) (fault *Fault) {
	for ; len(w.heads) > 0 && w.heads[0].position <= record.Position; w.heads = w.heads[1:] {
		if w.heads[0].position < record.Position {
			w.excuse = record.Position // only a recovery skips positions
		} else if w.heads[0].hash != record.Hash {
			fault = faultf(record.Lane, record.Position, SignedLog,
				"a checkpoint gives another hash for this position: the lane was rewritten here or before")
		}
	}
	return fault
}

func (w *walk) count(record *events.Record) {
	if record.Kind == events.Accepted {
		w.verdict.Tickets++
	}
	if w.verdict.Events++; w.verdict.Events%progressEvery == 0 && w.options.Progress != nil {
		w.options.Progress(w.verdict.Events)
	}
}

// conclude adds the lane's recoveries and its tail after the signed position to the verdict, and
// returns its first fault.
func (w *walk) conclude(signed uint64) *Fault {
	lane, end := w.replay.Head.Lane, w.replay.Head.Position
	w.verdict.Tail += end - min(signed, end)
	for _, r := range w.replay.Recoveries {
		recovery := Recovery{Lane: lane, After: r.After, Position: r.Position, Time: r.Time}
		if r.Damage != nil {
			recovery.Damage, w.excuse = r.Damage.Cause.Error(), max(w.excuse, r.Position)
		}
		if r.Position > signed {
			w.verdict.Tail -= r.Position - 1 - max(r.After, signed)
		}
		w.verdict.Recoveries = append(w.verdict.Recoveries, recovery)
	}
	switch {
	case w.fault != nil:
		return w.fault
	case w.replay.Damage != nil:
		return damageFault(w.replay.Damage)
	case len(w.heads) > 0 && end == 0:
		return faultf(lane, 1, lanes.WholeLog, "the lane is missing; a checkpoint names its position %d", w.heads[len(w.heads)-1].position)
	case len(w.heads) > 0:
		return faultf(lane, end+1, lanes.WholeLog, "the lane is cut: it ends at position %d, and a checkpoint names position %d", end, w.heads[len(w.heads)-1].position)
	case w.excuse > signed:
		// Chaining a record takes no key, so an unsigned recovery could hide any cut.
		return faultf(lane, w.excuse, SignedLog, "this recovery gives up records, and no signed checkpoint covers it")
	default:
		return w.concludeErasures(signed)
	}
}

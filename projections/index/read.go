package index

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections"
)

// readAhead is how many unwanted records are cheaper to pass over than to seek past.
const readAhead = 64

var errMissing = errors.New("the record is missing")

// records shows visit the records of a lane at rising positions, leaving out those that a recovery
// gave up. An error from visit is damage. With a *DamageError it has still shown all that it could read.
func (x *Index) records(ctx context.Context, lane string, positions []uint64, visit func(*events.Record) error) (damage error) {
	for wanted := x.withoutGaps(lane, positions); len(wanted) > 0; {
		var err error
		wanted, err = x.run(ctx, lane, wanted, visit)
		if fault, ok := errors.AsType[*events.DamageError](err); ok {
			if damage == nil && x.OnDamage != nil {
				x.OnDamage(fault)
			}
			damage, wanted = fault, wanted[1:]
		} else if err != nil {
			return err
		}
	}
	return damage
}

// run reads the first of the wanted positions and as many more as lie close behind it, and returns the rest.
func (x *Index) run(ctx context.Context, lane string, wanted []uint64, visit func(*events.Record) error) (rest []uint64, err error) {
	cause := errMissing
	var record events.Record // outside the loop, so that it is allocated once
	for record, err = range x.log.Read(ctx, lane, wanted[0]) {
		if fault, ok := errors.AsType[*events.DamageError](err); ok {
			cause = fault.Cause
			continue
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if record.Position < wanted[0] {
			continue
		} else if record.Position > wanted[0] {
			break
		}
		if err := visit(&record); err != nil {
			cause = err
			break
		}
		if wanted = wanted[1:]; len(wanted) == 0 || wanted[0]-record.Position > readAhead {
			return wanted, nil
		}
	}
	return wanted, &events.DamageError{Lane: lane, Position: wanted[0], Cause: cause}
}

// events is records, opened.
func (x *Index) events(ctx context.Context, lane string, positions []uint64) ([]*events.Event, error) {
	found := make([]*events.Event, 0, len(positions))
	var failure error
	err := x.records(ctx, lane, positions, func(record *events.Record) error {
		e, err := x.key.Open(record)
		if err == nil {
			found, failure = append(found, &e), cmp.Or(failure, projections.FillErased(ctx, x.log, x.key, record, &e))
		}
		return err
	})
	return found, cmp.Or(failure, err)
}

// history is events for all those of a ticket. An erasure shows in it at once.
func (x *Index) history(ctx context.Context, lane string, positions []uint64) ([]*events.Event, error) {
	found, err := x.events(ctx, lane, positions)
	events.ApplyErasures(found)
	return found, err
}

func (x *Index) gaps(lane string) []gap {
	if !x.hasGaps.Load() {
		return nil
	}
	return view(x, func(tx reader) (gaps []gap) {
		for k, v := range tx.within(gapsBucket, lanePrefix(lane), nil) {
			gaps = append(gaps, gap{lane, binary.BigEndian.Uint64(k), binary.BigEndian.Uint64(v)})
		}
		return gaps
	})
}

func (x *Index) withoutGaps(lane string, positions []uint64) []uint64 {
	if len(positions) == 0 {
		return nil
	}
	gaps := x.gaps(lane)
	return slices.DeleteFunc(slices.Clone(positions), func(p uint64) bool { return inGap(gaps, p) })
}

func inGap(gaps []gap, position uint64) bool {
	return slices.ContainsFunc(gaps, func(g gap) bool { return g.after < position && position < g.until })
}

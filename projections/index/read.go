package index

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// readAhead is how many unwanted records are cheaper to pass over than to seek past.
const readAhead = 64

var errMissing = errors.New("the record is missing")

// events fetches from the log the events of a lane at rising positions, leaving out those that a
// recovery gave up. With a *DamageError it still returns all the others that it could read.
func (x *Index) events(ctx context.Context, lane string, positions []uint64) ([]*events.Event, error) {
	var damage error
	wanted, found := x.withoutGaps(lane, positions), make([]*events.Event, 0, len(positions))
	for len(wanted) > 0 {
		run, err := x.run(ctx, lane, wanted)
		found, wanted = append(found, run...), wanted[len(run):]
		if fault, ok := errors.AsType[*events.DamageError](err); ok {
			if damage == nil && x.OnDamage != nil {
				x.OnDamage(fault)
			}
			damage, wanted = fault, wanted[1:]
		} else if err != nil {
			return nil, err
		}
	}
	return found, damage
}

// run reads the first of the wanted positions and as many more as lie close behind it.
func (x *Index) run(ctx context.Context, lane string, wanted []uint64) (found []*events.Event, _ error) {
	cause := errMissing
	for record, err := range x.log.Read(ctx, lane, wanted[0]) {
		if fault, ok := errors.AsType[*events.DamageError](err); ok {
			cause = fault.Cause
			continue
		} else if err != nil {
			return found, err
		}
		if record.Position < wanted[0] {
			continue
		} else if record.Position > wanted[0] {
			break
		}
		e, err := x.key.Open(&record)
		if err != nil {
			cause = err
			break
		}
		if found, wanted = append(found, &e), wanted[1:]; len(wanted) == 0 || wanted[0]-e.Position > readAhead {
			return found, nil
		}
	}
	return found, &events.DamageError{Lane: lane, Position: wanted[0], Cause: cause}
}

func (x *Index) gaps(lane string) []gap {
	return view(x, func(tx reader) (gaps []gap) {
		for k, v := range tx.within(gapsBucket, lanePrefix(lane), nil) {
			gaps = append(gaps, gap{lane, binary.BigEndian.Uint64(k), binary.BigEndian.Uint64(v)})
		}
		return gaps
	})
}

func (x *Index) withoutGaps(lane string, positions []uint64) []uint64 {
	for _, g := range x.gaps(lane) {
		positions = slices.DeleteFunc(slices.Clone(positions), func(p uint64) bool { return g.after < p && p < g.until })
	}
	return positions
}

// ignoreDamage is for lists, which show what can still be read. The lane itself says that it is damaged.
func ignoreDamage(err error) error {
	if _, ok := errors.AsType[*events.DamageError](err); ok {
		return nil
	}
	return err
}

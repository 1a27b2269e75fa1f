package archive

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// erase removes the bodies that a full segment names, wherever they are. That segment comes last
// and loses the names, so a start after a crash finishes the work. The caller holds maintaining.
func (a *Archive) erase(ctx context.Context, s *segment) (*segment, error) {
	numbers := map[int]bool{}
	for lane, erasures := range s.erasures {
		slices.SortFunc(erasures, func(a, b events.Erasure) int { return cmp.Compare(a.Position, b.Position) })
		var through uint64
		for _, e := range erasures {
			if e.Position <= through {
				continue
			}
			err := a.withCatalog(func() error {
				number, frames, err := a.find(new(cursor), lane, e.Position)
				if frames != nil && number < s.number {
					numbers[number], through = true, frames[len(frames)-1].last
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		older, err := a.eraseIn(number, s.erasures)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = a.addToCatalog(older)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := os.RemoveAll(a.damagedPath()); err != nil { // Nothing says whose bodies it holds.
		return nil, err
	}
	return a.eraseIn(s.number, s.erasures)
}

func (a *Archive) eraseIn(number int, erasures map[string][]events.Erasure) (*segment, error) {
	s, err := a.recheck(number)
	if err != nil {
		return nil, err
	}
	data, after, err := a.readSegment(number)
	if err != nil {
		return nil, err
	}
	var records []events.Record
	out := make([]byte, 0, len(data))
	for f := range frames(data) {
		switch f.kind {
		case erasureFrame:
		case recordsFrame:
			if records, err = parseRecords(records[:0], f.payload); err != nil {
				return nil, err
			}
			wanted := erasures[records[0].Lane]
			for i := range records {
				at, found := slices.BinarySearchFunc(wanted, records[i].Position, func(e events.Erasure, p uint64) int { return cmp.Compare(e.Position, p) })
				if found {
					records[i] = records[i].Erase(wanted[at].By)
				}
			}
			out = appendRecords(out, records)
		default:
			out = append(out, f.raw...)
		}
	}
	if len(out) == len(data) {
		return s, nil
	}
	c, err := a.replace(number, out, after)
	if err != nil {
		return nil, err
	}
	return c.segment, nil
}

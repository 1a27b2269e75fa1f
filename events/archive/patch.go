package archive

import (
	"context"
	"iter"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/durable"
)

// patch writes damaged frames of records again from Options.Copies, in place, and returns the segment
// as it then is. Damaged bytes cannot say whose they are, so it goes by what was known before.
func (a *Archive) patch(known *segment, c *contents, data []byte) (_ *contents, _ []byte, err error) {
	patched := false
	if a.options.Copies != nil {
		for lane, copied := range a.options.Copies {
			wrote, err := a.patchLane(known, c, lane, copied)
			if patched = patched || wrote; err != nil {
				return nil, nil, err
			}
		}
	}
	if patched {
		if c, data, _, err = a.scanSegment(known.number); err != nil {
			return nil, nil, err
		}
	}
	c.sequence = known.sequence
	return c, data, nil
}

func (a *Archive) patchLane(known *segment, c *contents, lane string, copied iter.Seq[events.Record]) (wrote bool, _ error) {
	frames, err := a.framesIn(known, lane)
	if frames = slices.DeleteFunc(frames, func(at location) bool { return !c.lacks(at) }); err != nil || len(frames) == 0 {
		return false, err
	}
	all := slices.Collect(copied)
	for _, at := range frames {
		if records := recordsAt(at, all); records != nil && a.continuesChain(records) {
			if err := durable.WriteAt(a.path(known.number), appendRecords(nil, records), at.offset); err != nil {
				return wrote, err
			}
			a.options.Logger.Warn("repaired damaged records from their lane's stream", "file", a.path(known.number), "lane", lane, "position", records[0].Position)
			wrote = true
		}
	}
	return wrote, nil
}

// framesIn returns where a segment had a lane's frames, in order.
func (a *Archive) framesIn(s *segment, lane string) (frames []location, _ error) {
	err := a.withCatalog(func() error {
		if frames = nil; s.lanes[lane] != nil {
			frames = slices.Clone(s.lanes[lane].frames)
			return nil
		}
		return a.catalogRuns(lane, 0, true, func(number int, r run) bool {
			if number == s.number {
				frames = append(r.frames, frames...)
			}
			return number >= s.number
		})
	})
	return frames, err
}

// lacks reports whether all of a frame lies in damaged bytes or past the end of the file.
func (c *contents) lacks(at location) bool {
	return at.offset >= c.size || slices.ContainsFunc(c.damage, func(f frame) bool {
		return f.offset <= at.offset && min(at.offset+at.length, c.size) <= f.offset+len(f.raw)
	})
}

// recordsAt returns those of a lane's records that fill a frame exactly, or nil.
func recordsAt(at location, records []events.Record) []events.Record {
	end := 1 + slices.IndexFunc(records, func(r events.Record) bool { return r.Position == at.last })
	for first, size := end-1, headBytes+checksumBytes; first >= 0; first-- {
		if size += len(records[first].Raw); size == at.length {
			return records[first:end]
		}
	}
	return nil
}

// continuesChain reports whether records follow, by their hashes, what the archive has before them.
func (a *Archive) continuesChain(records []events.Record) bool {
	head := events.Origin(a.options.Log, records[0].Lane)
	if before := records[0].Position - 1; before > 0 {
		_, _ = a.readRun(context.Background(), &reader{lane: head.Lane, next: before, yield: func(r events.Record, _ error) bool {
			head = r.Head()
			return false
		}}) // If that record cannot be read, none follows the head.
	}
	for i := range records {
		if !records[i].Follows(head.Hash) && records[i].Kind != events.Recovered { // A recovery follows an earlier one.
			return false
		}
		head = records[i].Head()
	}
	return true
}

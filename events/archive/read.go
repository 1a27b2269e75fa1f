package archive

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"sort"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// Frames with no more than gapBytes between them are read at once, up to readBytes.
	gapBytes, readBytes = 2 << 10, 128 << 10
	// scannedSegments is how many full segments Lanes reads before it names every lane instead.
	scannedSegments = 4
)

var (
	errMissing = errors.New("records are missing")
	errEnough  = errors.New("the caller wants no more records")
	errChanged = errors.New("a segment does not hold what its catalog says")
)

// Position returns the highest one in a lane, or 0. It reads no record.
func (a *Archive) Position(lane string) (position uint64, _ error) {
	err := a.withCatalog(func() error {
		for _, s := range slices.Backward(a.inMemory) {
			if r := s.lanes[lane]; r != nil {
				if position = r.last(); s.number > a.cataloged {
					return nil
				}
				break
			}
		}
		return a.catalogRuns(lane, 0, true, func(_ int, r run) bool {
			position = max(position, r.last())
			return false
		})
	})
	return position, err
}

// Head returns the last readable record of a lane, or a head at position 0 if there is none.
func (a *Archive) Head(ctx context.Context, lane string) (events.Head, error) {
	for tried := uint64(0); ; { // A read that meets damage may shorten the lane.
		position, err := a.Position(lane)
		if err != nil || position == 0 || position == tried {
			return events.Head{Lane: lane}, err
		}
		for record, err := range a.Read(ctx, lane, position) {
			if _, damaged := errors.AsType[*events.DamageError](err); !damaged {
				return record.Head(), err
			}
		}
		tried = position
	}
}

// Lanes names, in order, every lane that has a record with an id above since, and some others.
func (a *Archive) Lanes(ctx context.Context, since events.ID) (names []string, err error) {
	var full []int
	a.mu.RLock()
	for number, s := range a.segments {
		if s.newest.Compare(since) <= 0 {
			continue
		}
		if names = slices.AppendSeq(names, maps.Keys(s.lanes)); s.lanes == nil {
			full = append(full, number)
		}
	}
	a.mu.RUnlock()
	all := len(full) > scannedSegments || len(full) > 0 && since.IsZero()
	for i := 0; i < len(full) && !all; i++ {
		c, _, _, err := a.scanSegment(full[i])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		names, all = slices.AppendSeq(names, maps.Keys(c.lanes)), !c.isSound()
	}
	if all {
		names, err = a.catalogedLanes(names)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Read yields a lane's records in stored order, from the first one at or after a position. Where
// records are missing it yields an *events.DamageError and carries on.
func (a *Archive) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		r := reader{lane: lane, next: max(from, 1), yield: yield}
		if err := a.read(ctx, &r); err != nil && !errors.Is(err, errEnough) {
			yield(events.Record{}, err)
		}
	}
}

func (a *Archive) read(ctx context.Context, r *reader) error {
	for rechecked := 0; r.next > 0; { // It is 0 after the highest position there can be.
		number, err := a.readRun(ctx, r)
		if number == 0 {
			return err
		}
		if (errors.Is(err, errChanged) || errors.Is(err, fs.ErrNotExist)) && number != rechecked {
			a.maintaining.Lock()
			_, err = a.recheck(number)
			a.maintaining.Unlock()
			rechecked = number
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRun reads some frames of one segment, and returns its number, or 0 at the lane's end.
func (a *Archive) readRun(ctx context.Context, r *reader) (number int, _ error) {
	var (
		frames []location
		file   *os.File
	)
	err := a.withCatalog(func() (err error) {
		if number, frames, err = a.find(&r.cursor, r.lane, r.next); number != 0 {
			file, err = a.openSegment(number)
		}
		return err
	})
	if err == nil && number != 0 {
		err = r.readFrames(ctx, file, frames)
	}
	if errors.Is(err, os.ErrClosed) && file != nil { // It has left the cache, and the next call opens it again.
		return number, nil
	}
	return number, err
}

// find returns the frames of a lane's first run that reaches a position, without those before that
// position. The caller holds mu.
func (a *Archive) find(c *cursor, lane string, position uint64) (number int, frames []location, _ error) {
	var found segmentRun
	endsInMemory := false
	for _, s := range a.inMemory {
		r := s.lanes[lane]
		if endsInMemory = r != nil; r != nil && r.last() >= position {
			found = segmentRun{s.number, *r}
			break
		}
	}
	if !endsInMemory || found.first > position {
		cataloged, err := a.findInCatalog(c, lane, position)
		if err != nil {
			return 0, nil, err
		}
		if cataloged.number != 0 && (found.number == 0 || cataloged.number < found.number) {
			found = cataloged
		}
	}
	return found.number, found.frames[sort.Search(len(found.frames), func(i int) bool { return found.frames[i].last >= position }):], nil
}

// reader is one pass over a lane.
type reader struct {
	lane    string
	next    uint64 // the position that should come next
	started bool   // until then, earlier records are passed over; later they are for the caller to see
	yield   func(events.Record, error) bool
	cursor  cursor
}

// readFrames reads one frame, and then more and more at a time, since most callers stop early.
func (r *reader) readFrames(ctx context.Context, file *os.File, frames []location) error {
	r.started = false
	for limit := 0; len(frames) > 0; limit = min(max(4*limit, gapBytes), readBytes) {
		start, end, n := frames[0].offset, frames[0].offset+frames[0].length, 1
		for ; n < len(frames) && frames[n].offset-end <= gapBytes && frames[n].offset+frames[n].length-start <= limit; n++ {
			end = frames[n].offset + frames[n].length
		}
		data := make([]byte, end-start)
		if _, err := file.ReadAt(data, int64(start)); errors.Is(err, io.EOF) {
			return errChanged
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, at := range frames[:n] {
			f, sound := frameAt(data, at.offset-start)
			if !sound || f.kind != recordsFrame || len(f.raw) != at.length {
				return errChanged
			}
			if err := r.emit(f.payload); err != nil {
				return err
			}
			r.next = at.last + 1
		}
		frames = frames[n:]
	}
	return nil
}

func (r *reader) emit(payload []byte) error {
	for first := true; len(payload) > 0; first = false {
		record, err := events.ParseRecord(payload)
		if err != nil || first && record.Lane != r.lane {
			return errChanged
		}
		if payload = payload[len(record.Raw):]; !r.started && record.Position < r.next {
			continue
		}
		if record.Position > r.next && record.Kind != events.Recovered &&
			!r.yield(events.Record{}, &events.DamageError{Lane: r.lane, Position: r.next, Cause: errMissing}) {
			return errEnough
		}
		if r.started, r.next = true, max(r.next, record.Position+1); !r.yield(record, nil) {
			return errEnough
		}
	}
	return nil
}

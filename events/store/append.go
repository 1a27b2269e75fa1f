package store

import (
	"context"
	"fmt"
	"runtime"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// MaxAppendBytes bounds the records of one append. JetStream takes a stored message of 32 MiB
	// for damage.
	MaxAppendBytes = 24 << 20
	// groupBytes is the size up to which appends share a commit.
	groupBytes = 1 << 20
)

// group is the appends that go into the journal as one frame, with one sync.
type group struct {
	appends []laneAppend
	bytes   int
	done    chan struct{}
	err     error
}

type laneAppend struct {
	lane    *lane
	records []events.Record
}

// Append adds records to a lane, all or none. After is the position of the lane's head; if the
// head is elsewhere the error is ErrConflict. Positions rise by one, except that a recovered
// record may jump ahead.
//
// Nil means that the records are on disk. After another error they may be or not, and Head tells.
// Once a commit has taken the records, Append waits for it even if ctx ends. The store keeps their
// Raw, which must not change.
func (s *Store) Append(ctx context.Context, lane string, after uint64, records []events.Record) error {
	size, err := measure(lane, after, records)
	if err != nil {
		return err
	}
	if err := s.admit(ctx); err != nil {
		return err
	}
	l, err := s.acquireDespiteCatalog(ctx, lane)
	if err != nil {
		return err
	}
	defer l.release()
	l.appending.Lock()
	defer l.appending.Unlock()

	s.mu.Lock()
	err = s.refusalLocked() // During a fault the head may be about to move.
	if head := l.head.Position; err == nil && head != after {
		err = fmt.Errorf("%w: lane %s is at %d, not %d", ErrConflict, lane, head, after)
	}
	if err != nil || len(records) == 0 {
		s.mu.Unlock()
		return err
	}
	// Whoever begins a group commits it, so a lone caller waits for nobody.
	g := s.forming
	leads := g == nil || g.bytes+size > groupBytes
	if leads {
		g = &group{done: make(chan struct{})}
		s.forming = g
	}
	g.appends = append(g.appends, laneAppend{l, records})
	g.bytes += size
	epoch := s.epoch
	s.mu.Unlock()

	if leads {
		g.err = s.commit(g, epoch)
		close(g.done)
	}
	<-g.done
	return g.err
}

// measure checks that records can follow position after in a lane, and returns their size.
func measure(lane string, after uint64, records []events.Record) (size int, err error) {
	for i := range records {
		r := &records[i]
		if r.Lane != lane || r.Position <= after || r.Position > after+1 && r.Kind != events.Recovered {
			return 0, fmt.Errorf("record %d of lane %q cannot follow record %d of lane %q", r.Position, r.Lane, after, lane)
		}
		if len(r.Raw) == 0 {
			return 0, fmt.Errorf("record %d of lane %q is not sealed", r.Position, lane)
		}
		after, size = r.Position, size+len(r.Raw)
	}
	if size > MaxAppendBytes {
		return 0, fmt.Errorf("an append of %d bytes is over the limit of %d", size, MaxAppendBytes)
	}
	return size, nil
}

// commit writes a group to the journal. The group goes on growing until the commit before it ends.
func (s *Store) commit(g *group, epoch int) error {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	runtime.Gosched() // Appends that are about to come share this sync.

	s.mu.Lock()
	if s.forming == g {
		s.forming = nil
	}
	err, unmoved := s.refusalLocked(), s.backlog.bytes
	if err == nil && epoch != s.epoch {
		err = errReplaced // The restart may have settled an earlier append, and so moved a head.
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	// Until the journal is trimmed, a record that has moved is on disk twice.
	if err := s.needRoom(reserve + unmoved + 2*g.bytes); err != nil {
		return err
	}

	err = s.journal.write(g)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		for _, a := range g.appends {
			a.lane.inDoubt = true
			s.backlog.lanes[a.lane.name] = a.lane // This keeps the lane, and its doubt, in memory.
		}
		return s.failLocked(err)
	}
	for _, a := range g.appends {
		for i := range a.records {
			s.extendLocked(a.lane, &a.records[i])
		}
	}
	return nil
}

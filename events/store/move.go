package store

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// A backlog of this many bytes or lanes is moved without waiting for MoveAfter.
	dueBytes, dueLanes = 12 << 20, 2048
	// At this many, appends wait.
	maxBytes, maxLanes = 3 * dueBytes, 2 * dueLanes
)

// backlog is the records that are in the journal and in memory only.
type backlog struct {
	lanes  map[string]*lane
	bytes  int
	shrunk chan struct{} // closed and replaced when waiting appends should look again
}

func (b *backlog) isDue() bool  { return b.bytes >= dueBytes || len(b.lanes) >= dueLanes }
func (b *backlog) isFull() bool { return b.bytes >= maxBytes || len(b.lanes) >= maxLanes }

func (b *backlog) announce() {
	close(b.shrunk)
	b.shrunk = make(chan struct{})
}

// moveBacklog writes every tail to its lane's stream or the archive, and trims the journal.
func (s *Store) moveBacklog(ctx context.Context) error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	s.journal.mu.Lock()
	through := s.journal.endBlock()
	s.journal.mu.Unlock()
	s.mu.Lock()
	names, fault := slices.Collect(maps.Keys(s.backlog.lanes)), s.fault
	s.mu.Unlock()
	if fault != nil {
		return fault
	}
	newStreams := newStreamsPerMove
	if len(names) > crowdedMove {
		newStreams = 0
	}
	for _, name := range names {
		if err := s.moveTail(ctx, name, &newStreams); err != nil {
			return s.fail(err)
		}
	}
	return s.fail(s.journal.trim(through))
}

func (s *Store) moveTail(ctx context.Context, name string, newStreams *int) error {
	l, err := s.acquire(name)
	if err != nil {
		return err
	}
	defer l.release()
	if err := s.place(ctx, l, newStreams); err != nil {
		return err
	}
	s.mu.Lock()
	to, tail := &l.own, l.tail
	if to.stream == nil {
		to = &l.archived
	}
	s.mu.Unlock()
	return s.writePart(l, to, tail)
}

// writePart adds entries to p, which is the lane's part of the archive or its own stream.
func (s *Store) writePart(l *lane, p *part, entries []entry) error {
	st := p.stream
	var data []byte
	for run := range pack(entries) {
		var lastID events.ID
		data = data[:0]
		for _, e := range run {
			if data = append(data, e.raw...); e.id.Compare(lastID) > 0 {
				lastID = e.id
			}
		}
		if err := s.needRoom(reserve/2 + len(data)); err != nil {
			return err
		}
		at, err := st.write(&nats.Msg{
			Subject: subjectOf(st.name, l.name),
			Header:  nats.Header{lastIDHeader: {lastID.String()}},
			Data:    data,
		})
		if err != nil {
			return err
		}
		locations := st.catalog.add(l.name, at, lastID)

		s.mu.Lock()
		p.locations, p.last = locations, span{len(locations) - 1, run[0].position, run[len(run)-1].position}
		wasFull := s.backlog.isFull()
		if s.shortenLocked(l, p.last.last); wasFull && !s.backlog.isFull() {
			s.backlog.announce()
		}
		s.mu.Unlock()
	}
	return nil
}

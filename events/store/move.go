package store

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
)

const (
	// A backlog of this many bytes or lanes is moved without waiting for MoveAfter.
	dueBytes, dueLanes = 12 << 20, 2048
	// At this many, appends wait.
	maxBytes, maxLanes = 4 * dueBytes, 4 * dueLanes

	// newStreamsPerMove keeps a burst of new lanes from holding up a move: a stream takes as long
	// to make as twenty messages take to write.
	newStreamsPerMove = 64
	// roomForStreams is the free space below which no stream is made, as each has its own files.
	roomForStreams = 64 << 20
)

// backlog is the records that are in the journal and in memory only.
type backlog struct {
	lanes   map[string]*lane
	bytes   int
	through uint64        // the last sequence of the journal that it has taken in
	shrunk  chan struct{} // closed and replaced when waiting appends should look again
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
	s.mu.Lock()
	names, through, fault := slices.Collect(maps.Keys(s.backlog.lanes)), s.backlog.through, s.fault
	s.mu.Unlock()
	if fault != nil {
		return fault
	}
	newStreams := newStreamsPerMove
	for _, name := range names {
		if err := s.moveTail(ctx, name, &newStreams); err != nil {
			return s.fail(err)
		}
	}
	return s.fail(s.journal.trim(ctx, through))
}

func (s *Store) moveTail(ctx context.Context, name string, newStreams *int) error {
	l, err := s.acquire(ctx, name)
	if err != nil {
		return err
	}
	defer l.release()
	s.mu.Lock()
	c, mayHaveStream := l.contents, len(s.streams) < s.options.MaxStreams
	s.mu.Unlock()
	if len(c.tail) == 0 {
		return nil
	}
	if c.own.stream == nil && mayHaveStream && *newStreams > 0 && s.needRoom(roomForStreams) == nil {
		*newStreams--
		c.own = s.giveStream(ctx, l)
	}
	to := &l.own
	if c.own.stream == nil {
		to = &l.archived
	}
	return s.writePart(ctx, l, to, c.tail)
}

// giveStream makes a lane's stream. Without one the lane is as well off in the archive.
func (s *Store) giveStream(ctx context.Context, l *lane) part {
	st, err := s.engine.createStream(ctx, lanePrefix+l.name)
	if err != nil {
		s.options.Logger.Warn("a lane stays in the archive", "lane", l.name, "error", err)
		return part{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams[l.name], l.own = st, part{stream: st, known: new(landmarks)}
	return l.own
}

// writePart adds entries to p, which is one of the lane's two stored parts.
func (s *Store) writePart(ctx context.Context, l *lane, p *part, entries []entry) error {
	grown := *p
	if grown.stream == nil {
		grown = part{stream: s.archive, subject: archiveSubject(l.name), known: new(landmarks)}
	}
	grown.broken = false
	var data []byte
	for run := range pack(entries) {
		data = data[:0]
		for _, e := range run {
			data = append(data, e.raw...)
		}
		msg := &nats.Msg{Subject: grown.stream.name, Data: data}
		if grown.subject != "" {
			msg.Subject, msg.Header = grown.subject, nats.Header{highWaterHeader: {s.raiseHighWater(run)}}
		}
		if err := s.needRoom(reserve/2 + len(data)); err != nil {
			return err
		}
		if _, err := grown.stream.write(ctx, msg); err != nil {
			return err
		}
		grown.last = span{grown.stream.last.Load(), run[0].position, run[len(run)-1].position}
		grown.known.add(grown.last)

		s.mu.Lock()
		*p = grown
		wasFull := s.backlog.isFull()
		if s.shortenLocked(l, grown.last.last); wasFull && !s.backlog.isFull() {
			s.backlog.announce()
		}
		s.mu.Unlock()
	}
	return nil
}

func (s *Store) raiseHighWater(entries []entry) string {
	for _, e := range entries {
		if e.id.Compare(s.highWater) > 0 {
			s.highWater = e.id
		}
	}
	return s.highWater.String()
}

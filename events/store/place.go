package store

import "context"

// JetStream keeps the last block of a stream in memory while the stream is written, in a buffer of
// 256 KiB or, once the block outgrows that, of up to 4 MiB. So few streams may be large.
const (
	smallStreamBytes = 224 << 10
	maxLargeStreams  = 12
	// maxStreamBytes bounds what JetStream reads of a lane after a kill.
	maxStreamBytes = 8 << 20
	// A lane that grows by more than slowGrowth in one move would soon outgrow a small stream.
	slowGrowth = smallStreamBytes / 8
	// shortHistory is about as many records as fill a small stream.
	shortHistory = 256

	// newStreamsPerMove keeps new lanes from holding up a move: a stream takes as long to make as
	// twenty messages take to write.
	newStreamsPerMove = 64
	// A move of more lanes than this makes no stream. In such a crowd most lanes are never written
	// again, and their streams would take half of the process's memory.
	crowdedMove = 256
	// roomForStreams is the free space below which no stream is made, as each has its own files.
	roomForStreams = 64 << 20
)

// place gives a lane a stream or takes it away, as suits the tail that is about to be moved.
func (s *Store) place(ctx context.Context, l *lane, newStreams *int) error {
	s.mu.Lock()
	c, streams := l.contents, len(s.streams)
	s.mu.Unlock()
	var size uint64
	for _, e := range c.tail {
		size += uint64(len(e.raw))
	}

	if st := c.own.stream; st != nil {
		outgrows := st.bytes <= smallStreamBytes && st.bytes+size > smallStreamBytes
		isFull := st.bytes+size > maxStreamBytes && s.mayRetire(st)
		if isFull || outgrows && !s.mayGrowLarge() {
			return s.retire(ctx, l.name, st)
		}
		return nil
	}
	if size == 0 || size > maxStreamBytes/2 || streams >= s.options.MaxStreams || *newStreams == 0 {
		return nil
	}
	staysSmall := size <= slowGrowth && c.archivedThrough() < shortHistory
	if (staysSmall || s.mayGrowLarge()) && s.needRoom(roomForStreams) == nil {
		*newStreams--
		s.giveStream(ctx, l)
	}
	return nil
}

func (s *Store) mayGrowLarge() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	large := 0
	for _, st := range s.streams {
		if st.bytes > smallStreamBytes {
			large++
		}
	}
	return large < maxLargeStreams
}

// giveStream makes a lane's stream. Without one the lane is as well off in the archive.
func (s *Store) giveStream(ctx context.Context, l *lane) {
	st, err := s.engine.createStream(ctx, lanePrefix+l.name)
	if err != nil {
		s.options.Logger.Warn("a lane stays in the archive", "lane", l.name, "error", err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams[l.name], l.own = st, partOf(st, l.name)
}

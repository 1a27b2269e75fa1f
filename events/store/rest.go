package store

import (
	"maps"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// restAfter is a little more than the time for which JetStream keeps an unused buffer.
	restAfter = 12 * time.Second
	// restAfterStart is when a gateway has done the reading that comes with its start.
	restAfterStart = 2 * time.Second
)

// noteRead has the store rest again later, though nothing is written.
func (s *Store) noteRead() {
	if s.rested.CompareAndSwap(true, false) {
		s.wakeUpkeep()
	}
}

// rest forgets all that can be read again, and gives that memory and JetStream's spent buffers back
// to the system, which an idle process takes minutes to do.
func (s *Store) rest() {
	s.rested.Store(true)
	s.cache.Purge()
	s.shelf.release()
	s.mu.Lock()
	maps.DeleteFunc(s.lanes, func(_ string, l *lane) bool { return s.mayForgetLocked(l) })
	s.lanes = maps.Collect(maps.All(s.lanes)) // A map never shrinks.
	s.mu.Unlock()
	runtime.GC() // A pool lets go at the second collection.
	debug.FreeOSMemory()
}

package events

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"
)

// ID names an event. Ids rise across all lanes in causal order.
type ID = ulid.ULID

// IDSource hands out rising ids, even when the clock goes back. Its zero value is ready for
// concurrent use.
type IDSource struct {
	mu   sync.Mutex
	last ID
}

// Pass makes every later id higher than id.
func (s *IDSource) Pass(id ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id.Compare(s.last) > 0 {
		s.last = id
	}
}

// Next returns an id for an event at time now.
func (s *IDSource) Next(now time.Time) ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ms := ulid.Timestamp(now); ms > s.last.Time() && ms <= ulid.MaxTime() {
		s.last = ulid.MustNew(ms, rand.Reader)
		return s.last
	}
	for i := len(s.last) - 1; i >= 0; i-- {
		if s.last[i]++; s.last[i] != 0 {
			break
		}
	}
	return s.last
}

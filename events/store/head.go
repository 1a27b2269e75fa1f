package store

import (
	"context"

	"github.com/inturn-gateway/inturn/events"
)

// Head returns the last readable record of a lane, or a head at position 0 if there is none. If an
// append to the lane is in doubt, Head settles that first or fails.
func (s *Store) Head(ctx context.Context, name string) (events.Head, error) {
	for ctx.Err() == nil {
		l, err := s.acquireDespiteCatalog(ctx, name)
		if err != nil {
			return events.Head{}, err
		}
		s.mu.Lock()
		head, inDoubt := l.head, l.inDoubt
		s.mu.Unlock()
		l.release()
		if !inDoubt {
			return head, nil
		}
		if err := s.recoverFromFault(ctx); err != nil {
			return events.Head{}, err
		}
	}
	return events.Head{}, ctx.Err()
}

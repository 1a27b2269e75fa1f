package store

import (
	"context"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Head returns the last readable record of a lane, or a head at position 0 if there is none. If an
// append to the lane is in doubt, Head settles that first or fails.
func (s *Store) Head(ctx context.Context, name string) (events.Head, error) {
	for ctx.Err() == nil {
		var l *lane
		err := s.despiteCatalog(ctx, func() (err error) { l, err = s.acquire(name); return err })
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

// Lanes names, in order, every lane that has a record with an id above since, and some others. It
// reads none of their records.
func (s *Store) Lanes(ctx context.Context, since events.ID) ([]string, error) {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.backlog.lanes))
	streams := append(slices.Collect(maps.Values(s.streams)), s.archive)
	s.mu.Unlock()
	for _, st := range streams {
		names = st.catalog.appendSince(names, since)
	}
	err := s.despiteCatalog(ctx, func() error {
		shelved, err := s.shelf.lanesSince(since) // The shelf comes last, as blocks go there.
		names = append(names, shelved...)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

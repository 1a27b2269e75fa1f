package store

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Head returns the last readable record of a lane, or a head at position 0 if there is none. If an
// append to the lane is in doubt, Head settles that first or fails.
func (s *Store) Head(ctx context.Context, lane string) (events.Head, error) {
	for {
		l, err := s.acquire(ctx, lane)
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
}

// Heads yields, by name, the head of every lane that has a record with an id above since, and of
// some others. A lane with nothing but unreadable records has a head at position 0.
func (s *Store) Heads(ctx context.Context, since events.ID) iter.Seq2[events.Head, error] {
	return func(yield func(events.Head, error) bool) {
		// Records only ever move towards the archive, so by asking it last no lane is missed.
		s.mu.Lock()
		names := slices.AppendSeq(slices.Collect(maps.Keys(s.backlog.lanes)), maps.Keys(s.streams))
		archive := s.archive
		s.mu.Unlock()
		archived, err := archivedSince(ctx, archive, since)
		if err != nil {
			yield(events.Head{}, err)
			return
		}
		names = append(names, archived...)
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if head, err := s.Head(ctx, name); !yield(head, err) || err != nil {
				return
			}
		}
	}
}

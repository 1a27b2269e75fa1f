package gateway

import (
	"context"
	"errors"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/mark"
)

// markedStore advances the mark with each append. An append whose mark cannot be written stays in
// doubt, so nothing is answered or sent that the mark does not cover.
type markedStore struct {
	Store
	mark    *mark.File
	key     *events.ReadingKey
	inDoubt sync.Map // lane → the id of the last record of its append that failed
}

func (s *markedStore) Append(ctx context.Context, lane string, after uint64, records []events.Record) error {
	err := s.Store.Append(ctx, lane, after, records)
	// Numbers and revocations count even after an error, since the records may be stored.
	reached, revoked := mark.Of(records, s.key)
	last := reached.Event
	if err != nil {
		reached.Event = events.ID{}
	}
	if err = errors.Join(err, s.mark.Advance(reached, revoked...)); err != nil {
		s.inDoubt.Store(lane, last)
	}
	return err
}

func (s *markedStore) Head(ctx context.Context, lane string) (events.Head, error) {
	head, err := s.Store.Head(ctx, lane)
	if last, found := s.inDoubt.Load(lane); found && err == nil {
		if last == head.ID {
			err = s.mark.Advance(mark.Progress{Event: head.ID})
		}
		if err == nil {
			s.inDoubt.Delete(lane)
		}
	}
	return head, err
}

func (s *markedStore) SaveCheckpoint(note []byte, signer string) error {
	return errors.Join(s.Store.SaveCheckpoint(note, signer), s.mark.Sync())
}

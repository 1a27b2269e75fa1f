package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/mark"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/lanes/control"
	"github.com/inturn-gateway/inturn/projections/index"
)

// standby keeps a node's index and mark close to its log while another node is active. A takeover
// then has little to catch up, and can tell if the whole cluster has gone back in time.
type standby struct {
	*node
	began time.Time

	mu    sync.Mutex
	log   *store.Store // which the index was opened on; a refill replaces it
	index *index.Index
}

// follow takes in the records up to an id.
func (s *standby) follow(ctx context.Context, log *store.Store, through events.ID) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log != log {
		s.closeIndex()
		if s.index, err = index.Open(s.indexPath(), log, log.LogID(), &s.keys.ReadingKey); err != nil {
			return err
		}
		s.log = log
	}
	s.index.Context = ctx
	if err = s.index.CatchUp(ctx, index.CatchUpOptions{Until: through}); err != nil {
		s.closeIndex() // it may hold half a batch
		return err
	}
	return s.advanceMark(ctx, through)
}

func (s *standby) advanceMark(ctx context.Context, through events.ID) error {
	m, err := mark.Open(s.started.MarkFile, s.log.LogID())
	if err != nil {
		return err
	}
	// Only an active node, which has compared its own mark, can make up for a missing one.
	if m.Found() || through.Timestamp().After(s.began) {
		err = errors.Join(control.AdvanceMark(ctx, m, s.index), m.Sync())
	}
	return errors.Join(err, m.Close())
}

// close leaves the index to a gateway.
func (s *standby) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeIndex()
}

func (s *standby) closeIndex() {
	if s.index != nil {
		s.index.Close()
	}
	s.log, s.index = nil, nil
}

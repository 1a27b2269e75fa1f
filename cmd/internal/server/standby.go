package server

import (
	"context"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/projections/index"
)

// standby keeps a node's index close to its log while another node is active, so that a takeover
// has little to catch up.
type standby struct {
	*node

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
	s.index.Life = ctx
	if err = s.index.CatchUp(ctx, index.CatchUpOptions{Until: through}); err != nil {
		s.closeIndex() // it may hold half a batch
	}
	return err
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

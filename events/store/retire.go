package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/inturn-gateway/inturn/events"
)

// retireIdlest moves the lane that has been idle longest to the archive, if its time has come. It
// returns how long it is until there may be more to do.
func (s *Store) retireIdlest(ctx context.Context) (time.Duration, error) {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	var name string
	var idlest *stream
	s.mu.Lock()
	for lane, st := range s.streams {
		if !st.damaged && (idlest == nil || st.written.Before(idlest.written)) {
			name, idlest = lane, st
		}
	}
	fault := s.fault
	s.mu.Unlock()
	if fault != nil || idlest == nil {
		return math.MaxInt64, fault
	}
	if wait := time.Until(idlest.written.Add(s.options.IdleAfter)); wait > 0 {
		return wait, nil
	}
	if !s.mayRetire(idlest) {
		return s.options.IdleAfter, nil
	}
	return 0, s.fail(s.retire(ctx, name, idlest))
}

// mayRetire leaves the last of the disk to new records.
func (s *Store) mayRetire(st *stream) bool {
	return !st.damaged && s.needRoom(roomForStreams+int(st.bytes)) == nil //nolint:gosec // It is the size of some files.
}

// retire copies a lane's stream to the archive and deletes it. After a crash in between, readers
// pass over the records that are in both, and the next try copies the rest.
func (s *Store) retire(ctx context.Context, name string, st *stream) error {
	l, err := s.acquire(name)
	if err != nil {
		return err
	}
	defer l.release()
	if err := s.copyToArchive(ctx, l); err != nil {
		if _, st.damaged = errors.AsType[*events.DamageError](err); st.damaged {
			return nil
		}
		return err
	}

	s.mu.Lock()
	st.replaced.Store(true)
	l.own = part{}
	delete(s.streams, name)
	s.mu.Unlock()
	err = s.engine.do(ctx, st.name, func(ctx context.Context, js jetstream.JetStream) error {
		return js.DeleteStream(ctx, st.name)
	})
	if err != nil {
		return err
	}
	// JetStream has only renamed the folder so far, and would not finish before a Close.
	folder := streamsFolder(s.options.Dir)
	return errors.Join(os.RemoveAll(filepath.Join(folder, "."+st.name)), SyncPaths(folder))
}

// copyToArchive adds the rest of a lane to the archive, a stream's worth at a time. It ends at
// the first damage.
func (s *Store) copyToArchive(ctx context.Context, l *lane) (err error) {
	var entries []entry
	size := 0
	r := reader{store: s, lane: l.name, next: l.archivedThrough() + 1, yield: func(r events.Record, damage error) bool {
		if err = damage; err == nil && size > maxStreamBytes {
			err = s.writePart(l, &l.archived, entries)
			entries, size = nil, 0
		}
		entries, size = append(entries, entry{r.Position, r.ID, r.Raw}), size+len(r.Raw)
		return err == nil
	}}
	if readErr := r.readToEnd(ctx); readErr != nil {
		return cmp.Or(err, readErr)
	}
	return s.writePart(l, &l.archived, entries)
}

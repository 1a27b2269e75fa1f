package store

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/inturn-gateway/inturn/events"
)

// maxRetiredBytes is the size above which an idle lane keeps its stream: the copying would cost
// more than the stream does.
const maxRetiredBytes = 16 << 20

// retireIdlest moves the lane that has been idle longest to the archive, if its time has come. It
// returns how long it is until there may be more to do.
func (s *Store) retireIdlest(ctx context.Context) (time.Duration, error) {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	var name string
	var idlest *stream
	s.mu.Lock()
	for lane, st := range s.streams {
		if st.bytes <= maxRetiredBytes && !st.damaged && (idlest == nil || st.written.Before(idlest.written)) {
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
	if s.needRoom(roomForStreams) != nil {
		return s.options.IdleAfter, nil // What room is left is for new records.
	}
	return 0, s.fail(s.retire(ctx, name, idlest))
}

// retire copies a lane's stream to the archive and deletes it. After a crash in between, readers
// pass over the records that are in both, and the next try copies the rest.
func (s *Store) retire(ctx context.Context, name string, st *stream) error {
	l, err := s.acquire(name)
	if err != nil {
		return err
	}
	defer l.release()
	var entries []entry
	for r, err := range s.Read(ctx, name, l.archived.last.last+1) {
		if _, st.damaged = errors.AsType[*events.DamageError](err); st.damaged {
			return nil
		} else if err != nil {
			return err
		}
		entries = append(entries, entry{r.Position, r.ID, r.Raw})
	}
	if err := s.writePart(l, &l.archived, entries); err != nil {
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

package store

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
)

const (
	// maintainEvery keeps what a checkpoint or a full segment has to sync small.
	maintainEvery = 500 * time.Millisecond
	// trimEvery is the least time between two trims, each of which writes a table of the catalog.
	trimEvery = 10 * time.Second
	// releaseAfter is a little more than the time for which JetStream keeps an unused buffer.
	releaseAfter = 12 * time.Second
	// releaseAfterStart is when a gateway has done the reading that comes with its start.
	releaseAfterStart = 2 * time.Second
)

// Maintain syncs the archive, carries out the erasures that were committed and catalogs the full
// segments. The store calls it by itself.
func (s *Store) Maintain(ctx context.Context) error {
	s.maintaining.Lock()
	defer s.maintaining.Unlock()
	if err := s.archive.Sync(); err != nil {
		return err
	}
	erased, err := s.archive.Maintain(ctx)
	for _, lane := range erased {
		s.streams.drop(lane)
	}
	if len(erased) > 0 {
		err = errors.Join(err, s.streams.dropLastRun())
	}
	return err
}

// trim drops the commits before a sequence, even if the disk is too full for the catalog.
func (s *Store) trim(ctx context.Context, keep uint64) error {
	return errors.Join(s.archive.SyncCatalog(), s.commits.trim(ctx, keep))
}

// maintain does the background work, and sleeps when there is none.
func (s *Store) maintain(ctx context.Context) {
	var (
		trimmed   uint64
		trimmedAt time.Time
		failing   bool
	)
	quiet, started := time.NewTimer(releaseAfter), time.After(releaseAfterStart)
	defer quiet.Stop()
	for signal(s.wake); ; {
		select {
		case <-ctx.Done():
			return
		case <-started:
			releaseMemory()
			continue
		case <-quiet.C:
			releaseMemory()
			continue
		case <-s.wake:
		}
		if !clock.Sleep(ctx, maintainEvery) {
			return
		}
		err := s.Maintain(ctx)
		if settled := s.archive.Settled(); err == nil && settled > trimmed {
			if time.Since(trimmedAt) < trimEvery {
				signal(s.wake)
			} else {
				err, trimmed, trimmedAt = s.trim(ctx, settled), settled, time.Now()
			}
		}
		s.refillBallast()
		if err != nil && !failing && ctx.Err() == nil {
			s.options.Logger.Error("the archive's upkeep failed and will be tried again", "error", err)
		}
		if failing = err != nil; failing {
			signal(s.wake)
		}
		quiet.Reset(releaseAfter)
	}
}

// releaseMemory does at once what an idle process takes minutes to do.
func releaseMemory() {
	runtime.GC() // A pool lets go at the second collection.
	debug.FreeOSMemory()
}

package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// reserve is the disk space that appends leave free, so that JetStream never meets a full disk
	// through the store's own doing.
	reserve = 1 << 20
	// margin makes Health fail no later than appends of an ordinary size do.
	margin = 256 << 10
)

// Health returns nil if the store can take appends, and otherwise why not. The store gets over
// a fault by itself once the cause is gone.
func (s *Store) Health() error {
	s.mu.Lock()
	err, unmoved := s.refusalLocked(), s.backlog.bytes
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.needRoom(reserve + margin + unmoved)
}

func (s *Store) refusalLocked() error {
	if s.readOnly {
		return ErrClosed
	}
	return s.fault
}

func (s *Store) needRoom(bytes int) error {
	free, err := s.options.freeSpace(s.options.Dir)
	if err != nil {
		return fmt.Errorf("find the free space in %s: %w", s.options.Dir, err)
	}
	if free < int64(bytes) {
		return fmt.Errorf("%w: the data folder has %d KiB free and needs %d; free some space", ErrFull, free>>10, bytes>>10)
	}
	return nil
}

func freeSpace(dir string) (int64, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, err
	}
	if fs.Blocks == 0 { // A file system without a size, such as an unlimited tmpfs.
		return math.MaxInt64, nil
	}
	return int64(fs.Bavail) * int64(fs.Bsize), nil //nolint:gosec,unconvert // The types differ between systems.
}

// fail stops all writing after an error that may have left JetStream in another state than the
// store believes. A lack of room is found before writing, and so is no such error.
func (s *Store) fail(err error) error {
	if err == nil || errors.Is(err, ErrFull) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failLocked(err)
}

func (s *Store) failLocked(err error) error {
	s.fault = fmt.Errorf("write the log: %w", err)
	s.wakeUpkeep()
	return s.fault
}

// recoverFromFault starts anew from the files after a failed write. That settles every doubt, as
// what the journal then holds counts, and JetStream would refuse all further writes to a stream.
func (s *Store) recoverFromFault(ctx context.Context) error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.mu.Lock()
	fault, closed := s.fault, s.closed
	s.mu.Unlock()
	if fault == nil || closed || time.Since(s.restarted) < retryAfter {
		return fault
	}
	if err := s.needRoom(reserve); err != nil {
		return err
	}
	err := s.start(context.WithoutCancel(ctx))
	s.restarted = time.Now()

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		return s.failLocked(err)
	}
	s.fault = nil
	for _, l := range s.backlog.lanes {
		l.inDoubt = false
		s.shortenLocked(l, 0) // A lane may have been there for its doubt alone.
	}
	return nil
}

package store

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// writeReserve is the disk space that appends leave free, so that JetStream never meets a full
	// disk through the store's own doing.
	writeReserve = 2 << 20
	// healthMargin makes Health fail no later than appends of an ordinary size do.
	healthMargin = 256 << 10
	// A start on a full disk takes startBytes of the ballast, for the small files that it makes.
	ballastBytes, startBytes = 1 << 20, 128 << 10
)

// ErrFull reports a disk without room for more records.
var ErrFull = errors.New("the disk is full")

// disk is the size of the file system with the data folder, and how much of it is free.
type disk struct{ size, free int64 }

//nolint:gosec,unconvert // The types differ between systems.
func measureDisk(dir string) (disk, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return disk{}, fmt.Errorf("find the free space in %s: %w", dir, err)
	}
	if fs.Blocks == 0 { // A file system without a size, such as an unlimited tmpfs.
		return disk{math.MaxInt64, math.MaxInt64}, nil
	}
	return disk{int64(fs.Blocks) * int64(fs.Bsize), int64(fs.Bavail) * int64(fs.Bsize)}, nil
}

// readReserve is the space that new reads and the lanes' streams leave to writes.
func (d disk) readReserve() int64 { return min(max(d.size/8, 3*writeReserve), 256<<20) }

func (d disk) need(bytes int64) error {
	if d.free < bytes {
		return fmt.Errorf("%w: the data folder has %d KiB free and needs %d; free some space", ErrFull, d.free>>10, bytes>>10)
	}
	return nil
}

// admit says whether there is room for records that are part of a commit of some size. The commit
// is on disk twice until the stream is trimmed.
func (d disk) admit(lane string, records []events.Record, commitBytes int) error {
	taken := 2 * int64(commitBytes)
	if strings.HasPrefix(lane, events.ReadLanePrefix) {
		reserve := d.readReserve()
		if !slices.ContainsFunc(records, func(r events.Record) bool { return r.Kind == events.Accepted }) {
			reserve /= 2 // Reads that are under way may end.
		}
		if d.free-taken < reserve {
			return fmt.Errorf("%w for reads: the last %d MiB in the data folder are kept for writes; free some space", ErrFull, reserve>>20)
		}
	}
	return d.need(writeReserve + taken)
}

func (s *Store) needRoom(bytes int64) error {
	d, err := s.options.measureDisk(s.options.Dir)
	if err != nil {
		return err
	}
	return d.need(bytes)
}

// useBallast makes room for a start. It takes only a part, since whatever filled the disk may go on.
func (s *Store) useBallast() {
	if info, err := os.Stat(s.path(ballastFile)); err == nil && s.needRoom(startBytes) != nil {
		_ = os.Truncate(s.path(ballastFile), max(0, info.Size()-startBytes)) // The start may succeed without.
	}
}

// refillBallast does nothing unless there is room.
func (s *Store) refillBallast() {
	if info, err := os.Stat(s.path(ballastFile)); (err != nil || info.Size() < ballastBytes) && s.needRoom(writeReserve+2*ballastBytes) == nil {
		_ = os.WriteFile(s.path(ballastFile), make([]byte, ballastBytes), 0o600) // It is tried again.
	}
}

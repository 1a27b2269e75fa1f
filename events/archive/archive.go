// Package archive keeps every record of a log in segment files, whose format docs/format.md specifies.
//
// Commits are appended to the last segment. Where a full segment has each lane's records is kept in
// a catalog, which is rebuilt from the segments whenever it is in doubt. A full segment changes only
// to erase bodies or to repair damage.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/inturn-gateway/inturn/events"
)

// ErrClosed reports a use of an archive after Close, or a write to one that is read-only.
var ErrClosed = errors.New("the log is closed")

// Options says where and how an archive is kept. Only Dir is required.
type Options struct {
	Dir    string
	Log    events.ID // counts only if no segment names the log
	Logger *slog.Logger
	// ReadOnly changes nothing in Dir, which another process may be writing to. Every segment is
	// checked, and the catalog is made anew in a temporary folder.
	ReadOnly bool
	// SegmentBytes is the size at which a segment is full; 8 MiB.
	SegmentBytes int

	// Recall returns the commits after a sequence from another copy, as far as that has them all.
	Recall func(after uint64) []*Commit
	// Copies yields lanes, each with some of its records from another copy, in order.
	Copies iter.Seq2[string, iter.Seq[events.Record]]
	// Follows says that the caller will get whatever the archive lacks from other nodes. So Open cuts
	// the last segment off where it is damaged.
	Follows bool
	// OnLoss is called before damage that these cannot make up for is set aside. With unsigned, no
	// checkpoint would show which lane has lost records.
	OnLoss func(unsigned bool) error
}

// Archive is an open archive. It is safe for concurrent use.
type Archive struct {
	options Options
	flaws   []Flaw

	// Locks are taken in the order of maintaining, writing, syncing, mu.
	maintaining sync.Mutex // held while a segment is cataloged or rewritten

	writing sync.Mutex
	file    *os.File // of the last segment
	buffer  []byte

	syncing    sync.Mutex
	syncFailed bool
	synced     atomic.Uint64

	mu         sync.RWMutex
	catalog    catalog
	segments   map[int]*segment
	inMemory   []*segment                // those that the catalog lacks, in order; the last segment is always one
	files      *lru.Cache[int, *os.File] // those that were read last, by number
	changes    int                       // rises whenever a look-up in the catalog could give another answer
	cataloged  int                       // the highest number that the catalog has had
	checkpoint Checkpoint
	closed     bool
}

var _ events.Log = (*Archive)(nil)

// Open opens an archive, making it if need be. It reads only the segments that the catalog lacks.
func Open(ctx context.Context, options Options) (_ *Archive, err error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.SegmentBytes = cmp.Or(options.SegmentBytes, 8<<20)
	a := &Archive{options: options, segments: map[int]*segment{}, files: newFileCache(options.ReadOnly)}
	if !options.ReadOnly {
		a.catalog.path = filepath.Join(options.Dir, catalogName)
		err = errors.Join(os.MkdirAll(options.Dir, 0o700), os.RemoveAll(a.rewritePath()))
	}
	if err == nil {
		err = a.load(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *Archive) load(ctx context.Context) error {
	numbers, err := ListSegments(a.options.Dir)
	if err != nil {
		return err
	}
	if len(numbers) == 0 {
		if a.install(&segment{number: 1, lanes: map[string]*run{}}); a.options.ReadOnly {
			return nil
		}
		return a.openLast()
	}
	known, after := a.catalog.segments(), uint64(0)
	for i, number := range numbers {
		s, isLast := known[number], i == len(numbers)-1
		if s != nil && !isLast {
			a.segments[number], a.cataloged = s, number
		}
		if info, err := os.Stat(a.path(number)); err != nil || s == nil || isLast || int(info.Size()) != s.size {
			if s, err = a.loadSegment(number, after, isLast); err != nil || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
		}
		after = s.sequence
	}
	if a.options.ReadOnly {
		return nil
	}
	return a.openLast()
}

func (a *Archive) loadSegment(number int, after uint64, isLast bool) (*segment, error) {
	data, err := os.ReadFile(a.path(number))
	if err != nil {
		return nil, err
	}
	c, err := scan(number, data, after)
	if err != nil {
		return nil, err
	}
	a.options.Log = cmp.Or(c.about.Log, a.options.Log)
	// A segment that was rewritten is shorter than the catalog says too, but has all its commits.
	known := a.segments[number]
	isCut := known != nil && c.sequence < known.sequence
	if isCut {
		if c, data, err = a.patch(known, c, data); err != nil {
			return nil, err
		}
	}
	switch {
	case c.isSound() && !isCut:
	case a.options.ReadOnly:
		a.flaws = append(a.flaws, flawsOf(c, isLast)...)
	case isLast && a.canRewind(c):
		if err = a.rewind(c); err == nil {
			c, err = scan(number, data[:c.soundBytes], after)
		}
	default:
		if data, err = a.repaired(c, data, after, isLast); err == nil {
			c, err = a.replace(number, data, after)
		}
	}
	if err != nil {
		return nil, err
	}
	if c.checkpoint.Note != nil {
		a.checkpoint = c.checkpoint
	}
	// If the disk is full, the segment stays in memory until Maintain succeeds.
	if a.install(c.segment); !isLast && c.erasures == nil {
		if err := a.addToCatalog(c.segment); err != nil {
			a.options.Logger.Warn("the archive's catalog cannot be written", "error", err)
		}
	}
	return c.segment, nil
}

// install makes s, whose lanes are in memory, the segment of its number. The caller holds mu.
func (a *Archive) install(s *segment) {
	a.segments[s.number], a.changes = s, a.changes+1
	a.files.Remove(s.number)
	if i, found := slices.BinarySearchFunc(a.inMemory, s.number, func(s *segment, n int) int { return s.number - n }); found {
		a.inMemory[i] = s
	} else {
		a.inMemory = slices.Insert(a.inMemory, i, s)
	}
}

// last returns the segment that takes appends. The caller holds mu.
func (a *Archive) last() *segment { return a.inMemory[len(a.inMemory)-1] }

// sequenceBefore returns that of the last commit before a segment. The caller holds mu.
func (a *Archive) sequenceBefore(number int) uint64 {
	if s := a.segments[number-1]; s != nil {
		return s.sequence
	}
	return 0
}

func (a *Archive) path(number int) string { return SegmentPath(a.options.Dir, number) }

// LogID returns the id of the log.
func (a *Archive) LogID() events.ID { return a.options.Log }

// Sequence returns that of the last commit that was appended.
func (a *Archive) Sequence() uint64 {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.last().sequence
}

// Synced returns the sequence of the last commit that would outlast a power cut.
func (a *Archive) Synced() uint64 { return a.synced.Load() }

// Settled returns the sequence up to which all commits are in full segments that have been read
// back and cataloged.
func (a *Archive) Settled() uint64 {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.sequenceBefore(a.inMemory[0].number)
}

// Checkpoint returns the last one that was committed.
func (a *Archive) Checkpoint() Checkpoint {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.checkpoint
}

// Export calls f with each segment's bytes, in order. The last ends with a whole commit.
func (a *Archive) Export(f func(number int, data []byte) error) error {
	a.maintaining.Lock() // or an erasure could be in none of the segments that f gets
	defer a.maintaining.Unlock()
	a.mu.RLock()
	numbers := slices.Sorted(maps.Keys(a.segments))
	a.mu.RUnlock()
	for _, number := range numbers {
		data, _, err := a.readSegment(number)
		if err == nil {
			err = f(number, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close closes the files. It does not sync.
func (a *Archive) Close() (err error) {
	a.maintaining.Lock()
	defer a.maintaining.Unlock()
	a.writing.Lock()
	defer a.writing.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil
	}
	if a.closed = true; a.file != nil {
		err, a.file = a.file.Close(), nil
	}
	a.files.Purge()
	return errors.Join(err, a.catalog.close())
}

// Flaw is something wrong with the files of a log that was opened for reading only.
type Flaw struct {
	File, Problem string
	// Interrupted says that it looks like a write that is under way, or that a crash cut short.
	Interrupted bool
}

func (f Flaw) String() string { return f.File + ": " + f.Problem }

// Flaws returns what is wrong with the segments of a read-only archive.
func (a *Archive) Flaws() []Flaw { return a.flaws }

func flawsOf(c *contents, isLast bool) (flaws []Flaw) {
	file := SegmentPath("archive", c.number)
	for _, f := range c.damage {
		if isLast && f.offset+len(f.raw) == c.size && isCutShort(f.raw) {
			flaws = append(flaws, Flaw{file, fmt.Sprintf("its last %d bytes are an incomplete frame", len(f.raw)), true})
		} else {
			flaws = append(flaws, Flaw{file, fmt.Sprintf("%d bytes at offset %d are damaged", len(f.raw), f.offset), false})
		}
	}
	return flaws
}

// isCutShort tells the start of a frame from a whole one whose length is damaged.
func isCutShort(end []byte) bool {
	if len(end) < headBytes+checksumBytes {
		return true
	}
	fitted := slices.Clone(end)
	be.PutUint32(fitted[1:], uint32(len(end)-headBytes-checksumBytes)) //nolint:gosec // It is part of a segment.
	_, whole := frameAt(fitted, 0)
	return !whole && int(be.Uint32(end[1:])) > len(end)-headBytes-checksumBytes
}

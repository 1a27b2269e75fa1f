// Package store keeps the log on embedded JetStream.
//
// Appends that wait together become one message of the commits stream, and JetStream's answer
// acknowledges them. Each commit is then added to the archive, and its records are published to
// their lanes' own streams. A live lane is read from its stream, and all else from the archive.
// docs/storage.md describes the data folder.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/durable"
)

// archivedEvery says which empty commits reach the archive: those whose sequence it divides. So an
// idle cluster can trim its stream, and its heartbeats do not fill the disk.
const archivedEvery = 32

var (
	// ErrConflict reports an append to a lane whose head is not where the caller thought.
	ErrConflict = errors.New("the lane's head is at another position")
	// ErrClosed reports a use of a store after Close.
	ErrClosed = archive.ErrClosed
)

// Options says where and how a log is kept. Only Dir is required.
type Options struct {
	Dir    string
	Logger *slog.Logger
	LogID  events.ID // for a new folder that is to continue another log; by default a fresh one

	// Replica is for a node of a cluster, which has the commits stream and passes each commit to
	// Apply. The caller holds the folder's Lock.
	Replica bool
	// Follows says that a replica gets whatever its archive lacks from the other nodes.
	Follows bool

	segmentBytes int
	maxStreams   int
	measureDisk  func(dir string) (disk, error)
}

// Store is an open log. It is safe for concurrent use.
type Store struct {
	*Writer
	options Options
	archive *archive.Archive
	commits *localCommits
	streams *laneStreams
	lost    atomic.Bool

	maintaining sync.Mutex

	wake    chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
	close   func() error
}

var _ events.Log = (*Store)(nil)

// Open opens the log in a data folder, making both if need be. It upgrades a folder of the first
// release. Only one store at a time can hold a folder.
func Open(ctx context.Context, options Options) (_ *Store, err error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.measureDisk == nil {
		options.measureDisk = measureDisk
	}
	unlock := func() error { return nil }
	if !options.Replica {
		if unlock, err = Lock(options.Dir); err != nil {
			return nil, err
		}
	}
	s := &Store{options: options, wake: make(chan struct{}, 1)}
	s.commits = &localCommits{store: s}
	s.Writer = NewWriter(s, s.commits.commit)
	if err := s.open(ctx); err != nil {
		if s.archive != nil {
			err = errors.Join(err, s.archive.Close())
		}
		return nil, errors.Join(fmt.Errorf("open the log in %s: %w", options.Dir, err), unlock())
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop, s.close = stop, sync.OnceValue(func() error { return errors.Join(s.shutDown(), unlock()) })
	s.running.Go(func() { s.maintain(life) })
	s.running.Go(func() { s.streams.run(life) })
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	id, err := prepareFolder(ctx, s.options)
	if err != nil {
		return err
	}
	if s.streams, err = newLaneStreams(s); err != nil {
		return err
	}
	s.useBallast()
	s.refillBallast()
	if err := s.recover(ctx, id); err != nil {
		return err
	}
	if err := s.repairFiles(); err != nil {
		return err
	}
	if s.options.Replica {
		return s.commits.handOver()
	}
	if err := os.RemoveAll(s.path(ClusterFolder)); err != nil { // The log goes its own way from here.
		return err
	}
	_ = s.commits.ready() // On a full disk the log can be read, and Health says why it cannot be written.
	return nil
}

func (s *Store) path(name string) string { return filepath.Join(s.options.Dir, name) }

// Close publishes what the lanes' streams still lack, for a while, syncs the archive and gives up the folder.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	s.stop()
	s.running.Wait()
	err := s.commits.close()
	s.streams.close()
	return errors.Join(err, s.archive.Close())
}

// Apply takes in a commit that the commits stream has acknowledged. To apply one again is harmless.
func (s *Store) Apply(c *archive.Commit) error {
	if c.IsEmpty() && c.Sequence%archivedEvery != 0 {
		return nil
	}
	if c.Sequence > s.archive.Sequence() {
		if err := s.archive.Append(c); err != nil {
			return err
		}
		s.streams.note(c)
		signal(s.wake)
	}
	if c.Checkpoint.Note == nil {
		return nil
	}
	if err := s.archive.Sync(); err != nil { // An auditor must find all that the checkpoint covers.
		return err
	}
	return writeCheckpoint(s.options.Dir, c.Checkpoint)
}

// LogID returns the id that the log was given when its first folder was made.
func (s *Store) LogID() events.ID { return s.archive.LogID() }

// Archive returns the archive, for a cluster to measure and copy. Only the store changes it.
func (s *Store) Archive() *archive.Archive { return s.archive }

// Lost reports whether damage has cost records since the store was opened.
func (s *Store) Lost() bool { return s.lost.Load() }

// LoadCheckpoint returns what was last saved, or a nil note if nothing was.
func (s *Store) LoadCheckpoint() (note []byte, signer string, err error) {
	c, err := readCheckpoint(s.options.Dir)
	return c.Note, c.Signer, err
}

// Head returns the last readable record of a lane, or a head at position 0 if there is none. If a
// commit is in doubt, Head settles that first or fails.
func (s *Store) Head(ctx context.Context, lane string) (events.Head, error) {
	if err := cmp.Or(checkLaneName(lane), s.commits.settle()); err != nil {
		return events.Head{}, err
	}
	return s.archive.Head(ctx, lane)
}

// Lanes names, in order, every lane that has a record with an id above since, and some others.
func (s *Store) Lanes(ctx context.Context, since events.ID) ([]string, error) {
	return s.archive.Lanes(ctx, since)
}

// Read yields a lane's records in stored order, from the first one at or after a position. Where
// records are missing it yields an *events.DamageError and carries on.
func (s *Store) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	if events.IsScan(ctx) { // through a lane's stream it would take ten times as long
		return s.archive.Read(ctx, lane, from)
	}
	return func(yield func(events.Record, error) bool) {
		next := max(from, 1)
		for live := s.streams.read(ctx, lane, next); len(live) > 0; live = s.streams.read(ctx, lane, next) {
			for _, record := range live {
				if next = record.Position + 1; !yield(record, nil) {
					return
				}
			}
		}
		s.archive.Read(ctx, lane, next)(yield)
	}
}

// Scan yields the records of all lanes from about one id to another, as events.Log describes.
func (s *Store) Scan(first, last events.ID, limit int) iter.Seq[*events.Record] {
	return s.archive.Scan(first, last, limit)
}

// Erase removes records' bodies and keeps their hashes. Nil means that no file in the data folder
// holds them. Once it has been committed, a start finishes an erasure that was cut short.
func (s *Store) Erase(ctx context.Context, bodies map[string][]events.Erasure) error {
	if err := s.CommitErasure(bodies); err != nil {
		return err
	}
	return errors.Join(s.commits.restart(), s.Maintain(ctx))
}

// Health returns nil if the store can take appends, and otherwise why not. The store gets over a
// fault by itself once the cause is gone.
func (s *Store) Health() error {
	if err := s.needRoom(writeReserve + healthMargin); err != nil || s.options.Replica {
		return err
	}
	return s.commits.ready()
}

// markRestored has the gateway start paused, and take every open ticket as possibly sent.
func (s *Store) markRestored(why string) error {
	s.options.Logger.Error("the latest records of any lane may be lost, so the gateway starts as after a restore", "why", why)
	return errors.Join(os.WriteFile(s.path(RestoredFile), nil, 0o600), durable.Sync(s.options.Dir))
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Package store keeps the log on an embedded JetStream server.
//
// An append is safe once it is in the journal, which all lanes share so that one sync serves
// many of them. In the background its records move to their lane's own stream or to the
// archive, and the journal is trimmed. The archive's finished blocks go on to the shelf, which
// JetStream does not see. A lane is therefore read in four parts, oldest first: its messages on the
// shelf, those in the archive, its stream, and its tail in memory. docs/storage.md has the formats.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/inturn-gateway/inturn/events"
)

var (
	// ErrConflict reports an append to a lane whose head is not where the caller thought.
	ErrConflict = errors.New("the lane's head is at another position")
	// ErrFull reports a disk without room for more records.
	ErrFull = errors.New("the disk is full")
	// ErrClosed reports a use of a store after Close, or a write to a copy.
	ErrClosed = errors.New("the log is closed")
)

// Options says where and how a log is kept. Only Dir is required.
type Options struct {
	Dir    string
	Logger *slog.Logger
	LogID  events.ID // for a new folder that is to continue another log; by default a fresh one

	MaxStreams int           // how many lanes may have a stream of their own; 200
	IdleAfter  time.Duration // how long a lane keeps its stream without a write; 10 minutes
	MoveAfter  time.Duration // how long records wait before they leave the journal; 3 seconds

	cachedLanes  int // how many lanes are remembered beyond those in use
	smallArchive int // how many blocks the archive may have before any is shelved
	freeSpace    func(dir string) (int64, error)
}

// Store is an open log. It is safe for concurrent use.
type Store struct {
	options Options
	id      events.ID
	isCopy  bool
	engine  *engine
	shelf   *shelf
	cache   *lru.Cache[messageKey, *message]
	rested  atomic.Bool  // nothing was read since the caches were emptied
	release func() error // gives the folder up
	close   func() error

	// Locks are taken in the order of upkeep, journal.mu, shelf.mu, mu.
	upkeep    sync.Mutex // held while records are moved or the engine is restarted
	restarted time.Time

	journal journal

	mu       sync.Mutex
	lanes    map[string]*lane
	streams  map[string]*stream // by lane
	archive  *stream
	shelved  *stream // reads the shelf's blocks
	epoch    int     // rises with each start of the engine
	forming  *group  // the appends that the next commit takes
	backlog  backlog
	repairs  []Repair
	fault    error // a failed write; nothing is written until the engine has restarted
	readOnly bool  // a copy, or closing
	closed   bool

	wake    chan struct{}
	stop    chan struct{}
	stopped sync.WaitGroup
}

var _ events.Log = (*Store)(nil)

// Open opens the log in a data folder, making both if need be. Only one store at a time can hold
// a folder.
func Open(ctx context.Context, options Options) (*Store, error) {
	unlock, err := lockFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	s := newStore(options, unlock)
	if err := s.open(ctx); err != nil {
		s.engine.stop()
		return nil, errors.Join(fmt.Errorf("open the log in %s: %w", options.Dir, err), s.shelf.close(), unlock())
	}
	s.stopped.Go(s.maintain)
	return s, nil
}

func newStore(options Options, release func() error) *Store {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.MaxStreams = cmp.Or(options.MaxStreams, 200)
	options.IdleAfter = cmp.Or(options.IdleAfter, 10*time.Minute)
	options.MoveAfter = cmp.Or(options.MoveAfter, 3*time.Second)
	options.cachedLanes = cmp.Or(options.cachedLanes, 4096)
	options.smallArchive = cmp.Or(options.smallArchive, smallArchive)
	if options.freeSpace == nil {
		options.freeSpace = freeSpace
	}
	s := &Store{
		options: options,
		engine:  &engine{dir: options.Dir, logger: options.Logger},
		journal: journal{folder: journalFolder(options.Dir)},
		release: release,
		lanes:   map[string]*lane{},
		backlog: backlog{lanes: map[string]*lane{}, shrunk: make(chan struct{})},
		wake:    make(chan struct{}, 1),
		stop:    make(chan struct{}),
	}
	s.shelf = &shelf{store: s, folder: filepath.Join(options.Dir, shelfFolder)}
	s.cache, _ = lru.New[messageKey, *message](cachedMessages) // It refuses only a size below 1.
	s.close = sync.OnceValue(s.shutDown)
	return s
}

// LogID returns the id that the log was given when its folder was made.
func (s *Store) LogID() events.ID { return s.id }

// Close moves every record out of the journal and gives up the folder. If that fails, the records
// stay in the journal for the next Open.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	s.mu.Lock()
	s.readOnly = true
	s.mu.Unlock()
	close(s.stop)
	s.stopped.Wait()

	var err error
	if !s.isCopy {
		ctx := context.Background()
		if err = s.recoverFromFault(ctx); err == nil {
			err = s.moveBacklog(ctx)
		}
		if err != nil {
			err = fmt.Errorf("the latest records stay in the journal until the next start: %w", err)
		}
	}
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	s.engine.stop()
	s.journal.mu.Lock()
	s.journal.endBlock()
	s.journal.mu.Unlock()
	s.mu.Lock()
	s.closed = true
	s.replaceStreamsLocked(nil)
	s.mu.Unlock()
	return errors.Join(err, s.shelf.close(), s.release())
}

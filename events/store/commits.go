package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/durable"
)

const (
	// requestTimeout is also how a failed write shows, since JetStream does not answer one.
	requestTimeout = 10 * time.Second
	// retryAfter is the pause between tries to write again.
	retryAfter = time.Second
)

// localCommits is the commits stream of a single gateway. It is made anew whenever it starts, once
// the archive is synced. That gets over a failed write, which JetStream would never do, and leaves
// no bytes behind that were erased or damaged.
type localCommits struct {
	store   *Store
	broker  atomic.Pointer[broker.Broker] // nil while it is stopped
	inDoubt atomic.Bool                   // its files may hold a commit that the archive lacks

	mu       sync.Mutex
	sequence uint64
	buffer   []byte
	fault    error // why it is stopped
	failed   time.Time
	closed   bool
}

func (l *localCommits) startBroker() (*broker.Broker, error) {
	return broker.Start(&server.Options{DontListen: true, StoreDir: l.store.path(commitsFolder), SyncAlways: true}, l.store.options.Logger)
}

func (l *localCommits) commit(c *archive.Commit) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.start(); err != nil {
		return err
	}
	c.Sequence = l.sequence + 1
	data := c.AppendTo(l.buffer[:0])
	if cap(data) <= batchBytes {
		l.buffer = data
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	err := l.broker.Load().Publish(ctx, broker.Message{Sequence: c.Sequence, Data: data})
	if err == nil {
		err = l.store.Apply(c)
	}
	if err != nil {
		l.inDoubt.Store(true)
		return l.fail(errors.Join(err, l.stop()))
	}
	l.sequence++
	return nil
}

// ready starts the stream if it is stopped.
func (l *localCommits) ready() error {
	if l.broker.Load() != nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.start()
}

func (l *localCommits) start() error {
	switch {
	case l.broker.Load() != nil:
		return nil
	case l.closed || l.store.options.Replica:
		return ErrClosed
	case time.Since(l.failed) < retryAfter:
		return l.fault
	}
	if err := l.store.needRoom(writeReserve); err != nil {
		return err
	}
	if err := l.discard(); err != nil {
		return l.fail(err)
	}
	b, err := l.startBroker()
	if err != nil {
		return l.fail(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	l.sequence = l.store.archive.Sequence()
	if err = b.CreateCommits(ctx, 1, l.sequence+1); err == nil {
		// JetStream syncs the files of a new stream, but not the folders that lead to them.
		if err = durable.SyncFolders(l.store.path(commitsFolder)); err == nil {
			err = writeState(l.store.options.Dir, running())
		}
	}
	if err != nil {
		b.Stop()
		return l.fail(err)
	}
	if l.broker.Store(b); l.fault != nil {
		l.fault = nil
		l.store.options.Logger.Info("the log can be written again")
	}
	return nil
}

func (l *localCommits) fail(err error) error {
	if l.fault == nil {
		l.store.options.Logger.Error("the log cannot be written", "error", err)
	}
	l.fault, l.failed = fmt.Errorf("write the log: %w", err), time.Now()
	return l.fault
}

// stop records that the archive is the whole log, so that whatever else the stream holds never counts.
func (l *localCommits) stop() error {
	if b := l.broker.Swap(nil); b != nil {
		b.Stop()
	}
	if err := l.store.archive.Sync(); err != nil {
		return err
	}
	if err := writeState(l.store.options.Dir, state{stopped: true, sequence: l.store.archive.Sequence()}); err != nil {
		return err
	}
	l.inDoubt.Store(false)
	return nil
}

func (l *localCommits) discard() error {
	if err := l.stop(); err != nil {
		return err
	}
	return os.RemoveAll(l.store.path(commitsFolder))
}

// settle decides that a commit which failed is not in the log.
func (l *localCommits) settle() error {
	if !l.inDoubt.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.inDoubt.Load() {
		return nil
	}
	return l.stop()
}

// restart empties the stream.
func (l *localCommits) restart() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return ErrClosed
	}
	if err := l.discard(); err != nil {
		return err
	}
	return l.start()
}

// handOver leaves the commits to a cluster's stream.
func (l *localCommits) handOver() error {
	if err := l.discard(); err != nil {
		return err
	}
	return writeState(l.store.options.Dir, running())
}

func (l *localCommits) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.stop()
}

// trim drops the commits before a sequence.
func (l *localCommits) trim(ctx context.Context, keep uint64) error {
	b := l.broker.Load()
	if b == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := b.Trim(ctx, keep); err != nil && l.broker.Load() == b {
		return err
	}
	return nil
}

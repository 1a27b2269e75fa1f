package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const requestTimeout = 10 * time.Second

// engine is the embedded server and the connection to it. It can be restarted under its users.
type engine struct {
	dir    string
	logger *slog.Logger
	// mending is set while frames may move under those who read them.
	mending atomic.Bool

	mu     sync.RWMutex
	server *server.Server
	client jetstream.JetStream
	// writable ends when the server has failed to store a message. It does not answer that publish.
	writable context.Context
}

func streamsFolder(dir string) string {
	return filepath.Join(dir, server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams")
}

// restart stops the server if it runs, calls meanwhile, and starts it. Requests wait for all that.
func (e *engine) restart(meanwhile func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopLocked()
	if err := meanwhile(); err != nil {
		return err
	}
	if err := e.startLocked(); err != nil {
		e.stopLocked()
		return fmt.Errorf("start JetStream: %w", err)
	}
	return nil
}

func (e *engine) startLocked() (err error) {
	e.server, err = server.NewServer(&server.Options{
		DontListen:         true,
		NoSigs:             true,
		JetStream:          true,
		StoreDir:           e.dir,
		SyncAlways:         true,
		JetStreamMaxStore:  math.MaxInt64 / 2, // The default is fixed by what was free at the start.
		JetStreamMaxMemory: 1,
		MaxPayload:         MaxAppendBytes + 4096,
	})
	if err != nil {
		return err
	}
	log := &serverLog{logger: e.logger}
	e.writable, log.writeFailed = context.WithCancelCause(context.Background())
	e.server.SetLoggerV2(log, false, false, false)
	e.server.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !e.server.ReadyForConnections(requestTimeout) {
		return errors.New("it did not become ready")
	}
	e.client, err = e.connect()
	return err
}

func (e *engine) connect() (jetstream.JetStream, error) {
	conn, err := nats.Connect("", nats.InProcessServer(e.server), nats.MaxReconnects(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			e.logger.Error("connection to JetStream", "error", err)
		}))
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

func (e *engine) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopLocked()
}

func (e *engine) stopLocked() {
	if e.client != nil {
		e.client.Conn().Close()
	}
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	e.server, e.client = nil, nil
}

// do runs a request about the named stream under a deadline.
func (e *engine) do(ctx context.Context, name string, request func(context.Context, jetstream.JetStream) error) error {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.server == nil {
		return errors.New("JetStream is not running")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := request(ctx, e.client); err != nil {
		return fmt.Errorf("stream %s: %w", name, err)
	}
	return nil
}

// publish sends a message that must follow a sequence, and waits until it is stored.
func (e *engine) publish(name string, msg *nats.Msg, after uint64) error {
	e.mu.RLock()
	writable := e.writable
	e.mu.RUnlock()
	return e.do(writable, name, func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequence(after))
		if errors.Is(err, context.Canceled) {
			return context.Cause(ctx)
		}
		return err
	})
}

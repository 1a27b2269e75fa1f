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

// engine is the embedded server and the connections to it. It can be restarted under its users.
type engine struct {
	dir    string
	logger *slog.Logger

	mu     sync.RWMutex
	server *server.Server
	// The server answers a connection's reads one by one, so commits have their own.
	commits, others jetstream.JetStream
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
	e.server.SetLoggerV2(log, false, false, false)
	e.server.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !e.server.ReadyForConnections(requestTimeout) {
		return errors.New("it did not become ready")
	}
	if e.commits, err = e.connect(); err != nil {
		return err
	}
	e.others, err = e.connect()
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
	for _, js := range []jetstream.JetStream{e.commits, e.others} {
		if js != nil {
			js.Conn().Close()
		}
	}
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	e.server, e.commits, e.others = nil, nil, nil
}

// do runs a request about the named stream under a deadline.
func (e *engine) do(ctx context.Context, name string, request func(context.Context, jetstream.JetStream) error) error {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.server == nil {
		return ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	js := e.others
	if name == journalName {
		js = e.commits
	}
	if err := request(ctx, js); err != nil {
		return fmt.Errorf("stream %s: %w", name, err)
	}
	return nil
}

// serverLog passes the server's errors on and keeps a fatal one, which Start does not return.
// Its warnings are about routine matters, such as an index that is out of date after a kill.
type serverLog struct {
	logger *slog.Logger
	fatal  atomic.Pointer[string]
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, v ...any) {
	l.logger.Debug("JetStream warns", "warning", fmt.Sprintf(format, v...))
}

func (l *serverLog) Errorf(format string, v ...any) {
	l.logger.Error("JetStream failed", "error", fmt.Sprintf(format, v...))
}

func (l *serverLog) Fatalf(format string, v ...any) { l.fatal.Store(new(fmt.Sprintf(format, v...))) }

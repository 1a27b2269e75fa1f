// Package broker runs an embedded NATS server with JetStream, and the commits stream on one server
// or three. It uses only the public API of either.
package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// MaxMessageBytes stays below the 32 MiB at which JetStream takes a stored message for damage.
	MaxMessageBytes = 30 << 20

	startTimeout = 30 * time.Second
)

// Broker is a running server and the one connection to it.
type Broker struct {
	Server    *server.Server
	JetStream jetstream.JetStream
}

// Start starts a server with JetStream in settings.StoreDir.
func Start(settings *server.Options, logger *slog.Logger) (_ *Broker, err error) {
	settings.NoSigs, settings.JetStream, settings.MaxPayload = true, true, MaxMessageBytes
	settings.JetStreamMaxStore = math.MaxInt64 / 8 // The default is fixed by what was free at the start.
	settings.JetStreamMaxMemory = 1
	b := new(Broker)
	if b.Server, err = server.NewServer(settings); err != nil {
		return nil, err
	}
	if err := b.start(settings, &serverLog{logger: logger}); err != nil {
		b.Stop()
		return nil, fmt.Errorf("start JetStream: %w", err)
	}
	return b, nil
}

func (b *Broker) start(settings *server.Options, log *serverLog) error {
	b.Server.SetLoggerV2(log, false, false, false)
	b.Server.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !b.Server.ReadyForConnections(startTimeout) {
		return errors.New("it did not become ready")
	}
	conn, err := nats.Connect("", nats.InProcessServer(b.Server), nats.UserInfo(settings.Username, settings.Password),
		nats.Timeout(startTimeout), nats.MaxReconnects(-1), nats.ReconnectWait(40*time.Millisecond), nats.ReconnectBufSize(-1),
		nats.WriteBufferSize(1), // Every message is a request, so the caller may as well write it.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warnf("%v", err) }))
	if err == nil {
		b.JetStream, err = jetstream.New(conn)
	}
	return err
}

// Stop returns once the server has let go of its files.
func (b *Broker) Stop() {
	if b.JetStream != nil {
		b.JetStream.Conn().Close()
	}
	b.Server.Shutdown()
	b.Server.WaitForShutdown()
}

// serverLog keeps why the server did not start. The rest is routine after a kill or while a node is
// away, and the callers say themselves what keeps them from working.
type serverLog struct {
	logger *slog.Logger
	fatal  atomic.Pointer[string]
}

func (l *serverLog) Noticef(format string, v ...any) { l.Warnf(format, v...) }
func (l *serverLog) Errorf(format string, v ...any)  { l.Warnf(format, v...) }
func (*serverLog) Debugf(string, ...any)             {}
func (*serverLog) Tracef(string, ...any)             {}

func (l *serverLog) Warnf(format string, v ...any) {
	l.logger.Debug("JetStream says", "text", fmt.Sprintf(format, v...))
}

func (l *serverLog) Fatalf(format string, v ...any) { l.fatal.Store(new(fmt.Sprintf(format, v...))) }

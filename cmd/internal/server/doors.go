package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/httpdoor"
	"github.com/inturn-gateway/inturn/cmd/internal/mcpdoor"
	"github.com/inturn-gateway/inturn/cmd/internal/notices"
	"github.com/inturn-gateway/inturn/cmd/internal/page"
	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	headerTimeout  = 10 * time.Second
	requestTimeout = time.Minute // for reading a request; a wait does not count
	idleTimeout    = 5 * time.Minute
	// lastAnswers is how long answers may take to leave once the gateway has drained.
	lastAnswers = 2 * time.Second
)

// doors serves the connections that the listeners accept. It does not care where one came from.
type doors struct {
	http    *http.Server
	crowd   *crowd
	nats    func() // closes the NATS door
	stop    context.CancelFunc
	running sync.WaitGroup
	failed  chan error
}

func (s *server) openDoors(addresses Addresses) *doors {
	ctx, stop := context.WithCancel(context.Background())
	d := &doors{crowd: newCrowd(s.started.Limits.Connections), nats: s.listeners.nats.Close, stop: stop, failed: make(chan error, 2)}

	others := http.NewServeMux()
	page.Mount(others, s.gw, addresses.URL)
	others.Handle("GET /metrics", s.metrics.Handler(s.gw))
	others.Handle("/mcp", mcpdoor.Handler(s.gw, func(r *http.Request) (gateway.Caller, error) { return httpdoor.Identify(s.gw, r) }, s.Version))

	d.http = &http.Server{
		Handler:           d.crowd.admit(httpdoor.New(s.gw, s.Version, others)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       connContext,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    4 * api.MaxLineBytes, // enough for routing to be the one that refuses
		ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	d.serveHTTP(s.listeners.tcp, s.listeners.tls)
	if s.listeners.socket != nil {
		d.serveHTTP(s.listeners.socket, nil)
	}
	s.listeners.nats.Serve(s.gw)
	d.running.Go(func() { notices.Run(ctx, s.gw, addresses.URL, s.Logger) })
	return d
}

// serveHTTP speaks HTTP/1.1 only, so that a connection is one request at a time and is limited as such.
func (d *doors) serveHTTP(listener net.Listener, config *tls.Config) {
	listener = d.crowd.watch(listener)
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	d.running.Go(func() {
		if err := d.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.failed <- err
		}
	})
}

func connContext(ctx context.Context, accepted net.Conn) context.Context {
	if secured, ok := accepted.(*tls.Conn); ok {
		accepted = secured.NetConn()
	}
	c := accepted.(*conn)
	return peer.WithConn(context.WithValue(ctx, connKey{}, c), c.Conn)
}

func (d *doors) close() {
	d.running.Go(d.nats)
	d.crowd.closeUnused()
	ctx, cancel := context.WithTimeout(context.Background(), lastAnswers)
	defer cancel()
	if d.http.Shutdown(ctx) != nil {
		_ = d.http.Close() // its only errors are the listeners', which Shutdown has closed
	}
	d.stop()
	d.running.Wait()
}

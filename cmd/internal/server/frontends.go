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

	"github.com/inturn-gateway/inturn/cmd/internal/httpapi"
	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
	"github.com/inturn-gateway/inturn/cmd/internal/mcpserver"
	"github.com/inturn-gateway/inturn/cmd/internal/notices"
	"github.com/inturn-gateway/inturn/cmd/internal/page"
	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/cmd/internal/proxy"
	"github.com/inturn-gateway/inturn/lanes/access"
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

// frontEnds serves the connections that the listeners accept. It does not care where one came from.
type frontEnds struct {
	http    *http.Server
	limiter *connLimiter
	nats    func() // closes the NATS front end
	stop    context.CancelFunc
	running sync.WaitGroup
	failed  chan error
}

func (s *server) startFrontEnds(addresses Addresses) *frontEnds {
	ctx, stop := context.WithCancel(context.Background())
	f := &frontEnds{limiter: newConnLimiter(s.started.Limits.Connections), nats: s.listeners.nats.Close, stop: stop, failed: make(chan error, 2)}

	uploads := new(httpio.Uploads)
	others := http.NewServeMux()
	page.Mount(others, s.gw, addresses.URL)
	others.Handle(access.Metrics.Route(), s.metrics.Handler(s.gw))
	mcp := mcpserver.Handler(s.gw, uploads, s.Version)
	others.Handle("/mcp", mcp)
	others.Handle("/mcp/{target}", mcp)

	f.http = &http.Server{
		Handler:           f.limiter.admit(answering(&proxy.Proxy{Gateway: s.gw, Uploads: uploads, Next: httpapi.New(s.gw, uploads, s.Version, others)})),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       connContext,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    4 * api.MaxLineBytes, // enough for routing to be the one that refuses
		ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	f.serveHTTP(s.listeners.tcp, s.listeners.tls)
	if s.listeners.socket != nil {
		f.serveHTTP(s.listeners.socket, nil)
	}
	s.listeners.nats.Serve(s.gw)
	f.running.Go(func() { notices.Run(ctx, s.gw, addresses.URL, s.Logger) })
	return f
}

// answering counts a large answer against its caller until the handler has written it.
func answering(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, done := gateway.Answering(r.Context())
		defer done()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// serveHTTP speaks HTTP/1.1 only, so that a connection is one request at a time and is limited as such.
func (f *frontEnds) serveHTTP(listener net.Listener, config *tls.Config) {
	listener = f.limiter.watch(listener)
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	f.running.Go(func() {
		if err := f.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			f.failed <- err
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

func (f *frontEnds) close() {
	f.running.Go(f.nats)
	f.limiter.closeUnused()
	ctx, cancel := context.WithTimeout(context.Background(), lastAnswers)
	defer cancel()
	if f.http.Shutdown(ctx) != nil {
		_ = f.http.Close() // its only errors are the listeners', which Shutdown has closed
	}
	f.stop()
	f.running.Wait()
}

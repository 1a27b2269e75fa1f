// Package natsapi serves the gateway to stock NATS clients.
//
// It runs a NATS server of its own, without JetStream: the log is in another, so no subject here
// leads to it. Each principal gets an account, and in it a service that acts as that principal.
// Nothing is imported or exported, so whatever a client subscribes to or names as its reply
// subject, it sees and reaches only what is its own.
package natsapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

const (
	// loginTimeout bounds a TLS handshake, and then the wait for a client's credentials.
	loginTimeout = 10 * time.Second
	// maxSubscriptions is for each connection.
	maxSubscriptions = 10_000
)

// Options describes the listener.
type Options struct {
	Address     string
	TLS         *tls.Config // nil: in the clear
	Connections int
	Version     string
	Logger      *slog.Logger
}

// Server is a listening NATS server.
type Server struct {
	options  Options
	broker   *server.Server
	password string // of the services' own connections

	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	serving chan struct{} // closed once gw is set
	gw      *gateway.Gateway
	running sync.WaitGroup

	mu      sync.Mutex
	tenants map[principal]*tenant
	opened  int // how many tenants there have been
}

// Listen binds the address. Clients wait at their login until Serve is called.
func Listen(options Options) (*Server, error) {
	address, err := net.ResolveTCPAddr("tcp", options.Address)
	if err != nil {
		return nil, err
	}
	host := ""
	if address.IP != nil {
		host = address.IP.String()
	}
	s := &Server{options: options, password: rand.Text(), serving: make(chan struct{}), tenants: map[principal]*tenant{}}
	s.broker, err = server.NewServer(&server.Options{
		ServerName: serviceName,
		Host:       host,
		Port:       cmp.Or(address.Port, server.RANDOM_PORT),
		TLSConfig:  options.TLS,
		TLSTimeout: loginTimeout.Seconds(),

		CustomClientAuthentication: authenticator{s},
		AuthTimeout:                loginTimeout.Seconds(),
		NoSystemAccount:            true,
		NoSigs:                     true,

		MaxConn:    options.Connections,
		MaxSubs:    maxSubscriptions,
		MaxPayload: api.MaxRequestBytes,
	})
	if err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	log := &serverLog{fatal: make(chan error, 1)}
	s.broker.SetLoggerV2(log, false, false, false)
	s.broker.Start()
	select {
	case err := <-log.fatal:
		s.Close()
		return nil, err
	default:
		return s, nil
	}
}

// Addr returns the address that was bound.
func (s *Server) Addr() net.Addr { return s.broker.Addr() }

// Serve lets clients in. It is called once, and returns at once.
func (s *Server) Serve(gw *gateway.Gateway) {
	s.gw = gw
	close(s.serving)
}

// Close answers the requests under way, ending their waits, and then disconnects every client.
func (s *Server) Close() {
	s.mu.Lock()
	s.cancel() // under the lock, so that no tenant is opened after it
	s.mu.Unlock()
	s.running.Wait()
	s.broker.Shutdown()
	s.broker.WaitForShutdown()
}

// serverLog keeps the reason why the server did not start, and drops the rest: the server quotes
// what a client sent, and that may be a token.
type serverLog struct{ fatal chan error }

func (l *serverLog) Fatalf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			err = cause
		}
	}
	select {
	case l.fatal <- err:
	default:
	}
}

func (*serverLog) Errorf(string, ...any)  {}
func (*serverLog) Warnf(string, ...any)   {}
func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

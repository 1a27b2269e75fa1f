package cluster

import (
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	loopback     = "127.0.0.1"
	brokerUser   = "node"
	startTimeout = 30 * time.Second
	// nowhere is what a server tells the others to find it at. No port has this number, so a route
	// that they hear of by gossip fails at once, and all routes go through the mesh.
	nowhere = loopback + ":65536"
)

var shortenElectionsOnce = sync.OnceFunc(shortenElections)

// broker is this node's server in the JetStream cluster. It listens on loopback alone, behind a
// password, and its routes are piped through the mesh.
type broker struct {
	server *server.Server
	js     jetstream.JetStream
	voter  bool
}

func startBroker(options Options, routes []net.Addr) (_ *broker, err error) {
	shortenElectionsOnce()
	secret := secretFor(options.Keys, "password")
	password := hex.EncodeToString(secret[:])
	settings := &server.Options{
		ServerName: options.Name,
		Host:       loopback, Port: server.RANDOM_PORT, // without a client port, routing never starts
		Username: brokerUser, Password: password,
		NoSigs:     true,
		MaxPayload: maxEntryBytes,
		Cluster: server.ClusterOpts{
			Name: meshName, Host: loopback, Port: server.RANDOM_PORT, Advertise: nowhere,
			Username: brokerUser, Password: password, AuthTimeout: greetTimeout.Seconds(),
			PoolSize:     -1,
			Compression:  server.CompressionOpts{Mode: server.CompressionOff},
			PingInterval: time.Second, MaxPingsOut: 4,
		},
		JetStream: true, StoreDir: filepath.Join(options.Dir, folder), SyncAlways: true,
		JetStreamMaxStore: math.MaxInt64 / 8, JetStreamMaxMemory: 1,
	}
	for _, route := range routes {
		settings.Routes = append(settings.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword(brokerUser, password), Host: route.String()})
	}
	b := new(broker)
	if b.server, err = server.NewServer(settings); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.stop()
		}
	}()
	log := &brokerLog{logger: options.Logger}
	b.server.SetLoggerV2(log, false, false, false)
	b.server.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		return nil, errors.New(*fatal)
	}
	if !b.server.ReadyForConnections(startTimeout) {
		return nil, errors.New("it did not become ready")
	}
	conn, err := nats.Connect("", nats.InProcessServer(b.server), nats.UserInfo(brokerUser, password),
		nats.Timeout(startTimeout), nats.MaxReconnects(-1), nats.ReconnectWait(pollEvery), nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warnf("%v", err) }))
	if err != nil {
		return nil, err
	}
	b.js, err = jetstream.New(conn)
	return b, err
}

// hasCaughtUp reports whether this server has been level with the others since it started, and has
// not fallen behind since, as in a freeze. Otherwise it may not count towards a majority, though
// the node can follow through the others.
func (b *broker) hasCaughtUp() bool {
	b.voter = b.voter || b.server.JetStreamIsCurrent() && b.server.JetStreamIsStreamCurrent(server.DEFAULT_GLOBAL_ACCOUNT, streamName)
	return b.voter && b.server.Healthz(nil).Error == ""
}

func (b *broker) stop() {
	if b.js != nil {
		b.js.Conn().Close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// forwardRoutes returns, for each peer, a loopback address that leads to that peer's broker.
func (n *Node) forwardRoutes() (routes []net.Addr, _ error) {
	for _, peer := range n.options.Peers {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		routes = append(routes, listener.Addr())
		n.running.Go(func() {
			<-n.life.Done()
			listener.Close()
		})
		n.running.Go(func() {
			Accept(listener, func(own net.Conn) {
				if other, err := n.mesh.dial(n.life, peer, routeService); err == nil {
					Pipe(n.life, own, other)
				}
				own.Close()
			})
		})
	}
	return routes, nil
}

func (n *Node) takeRoute(other net.Conn) {
	defer other.Close()
	if address := n.broker.server.ClusterAddr(); address != nil {
		if own, err := net.DialTCP("tcp", nil, address); err == nil {
			Pipe(n.life, other, own)
		}
	}
}

// brokerLog keeps why the server did not start. The rest is routine while a node is away, and the
// node says itself what keeps it from working.
type brokerLog struct {
	logger *slog.Logger
	fatal  atomic.Pointer[string]
}

func (l *brokerLog) Noticef(format string, v ...any) { l.Warnf(format, v...) }
func (l *brokerLog) Errorf(format string, v ...any)  { l.Warnf(format, v...) }
func (*brokerLog) Debugf(string, ...any)             {}
func (*brokerLog) Tracef(string, ...any)             {}

func (l *brokerLog) Warnf(format string, v ...any) {
	l.logger.Debug("the cluster's JetStream says", "text", fmt.Sprintf(format, v...))
}

func (l *brokerLog) Fatalf(format string, v ...any) { l.fatal.Store(new(fmt.Sprintf(format, v...))) }

package cluster

import (
	"encoding/hex"
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/store"
)

const (
	loopback   = "127.0.0.1"
	brokerUser = "node"
	// nowhere is what a server tells the others to find it at. No port has this number, so a route
	// that they hear of by gossip fails at once, and all routes go through the mesh.
	nowhere = loopback + ":65536"
)

var (
	shortenElectionsOnce = sync.OnceFunc(shortenElections)
	errCatchingUp        = errors.New("its replica of the stream is catching up")
)

// stream is the commits stream, on this node's server in the JetStream cluster. The server listens on
// loopback alone, behind a password, and its routes are piped through the mesh.
type stream struct {
	*broker.Broker
	voter bool
}

func startStream(options Options, routes []net.Addr) (*stream, error) {
	shortenElectionsOnce()
	secret := secretFor(options.Keys, "password")
	password := hex.EncodeToString(secret[:])
	settings := &server.Options{
		ServerName: options.Name,
		Host:       loopback, Port: server.RANDOM_PORT, // without a client port, routing never starts
		Username: brokerUser, Password: password,
		Cluster: server.ClusterOpts{
			Name: meshName, Host: loopback, Port: server.RANDOM_PORT, Advertise: nowhere,
			Username: brokerUser, Password: password, AuthTimeout: greetTimeout.Seconds(),
			PoolSize:     -1,
			Compression:  server.CompressionOpts{Mode: server.CompressionOff},
			PingInterval: time.Second, MaxPingsOut: 4,
		},
		StoreDir: filepath.Join(options.Dir, store.ClusterFolder), SyncAlways: true,
	}
	for _, route := range routes {
		settings.Routes = append(settings.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword(brokerUser, password), Host: route.String()})
	}
	b, err := broker.Start(settings, options.Logger)
	if err != nil {
		return nil, err
	}
	return &stream{Broker: b}, nil
}

// hasCaughtUp reports whether this server has been level with the others since it started, and has
// not fallen behind since, as in a freeze. Otherwise it may not count towards a majority, though
// the node can follow through the others.
func (s *stream) hasCaughtUp() bool {
	s.voter = s.voter || s.Server.JetStreamIsCurrent() && s.Server.JetStreamIsStreamCurrent(server.DEFAULT_GLOBAL_ACCOUNT, broker.Commits)
	return s.voter && s.Server.Healthz(nil).Error == ""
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
	if address := n.stream.Server.ClusterAddr(); address != nil {
		if own, err := net.DialTCP("tcp", nil, address); err == nil {
			Pipe(n.life, other, own)
		}
	}
}

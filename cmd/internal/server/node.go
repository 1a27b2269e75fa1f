package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/cluster"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// node is a server that is one of three. It has a gateway and front ends only during a term; its
// listeners are open throughout, and relay decides where their connections go.
type node struct {
	*server
	keys          *events.Keys
	config        *config.Config // as last loaded
	cluster       *cluster.Node
	addresses     Addresses
	termListeners atomic.Pointer[termListeners] // nil unless this node is active
}

func (s *server) runNode(ctx context.Context) (err error) {
	n := &node{server: s, config: s.started}
	if s.listeners, err = listenHTTP(s.started); err != nil {
		return err
	}
	web := s.listeners.tcp
	defer web.Close()
	nats, err := net.Listen("tcp", s.started.NATSListen)
	if err != nil {
		return listenError(s.started, "nats_listen", s.started.NATSListen, err)
	}
	defer nats.Close()
	if n.keys, err = loadKeys(s.started, s.Logger); err != nil {
		return err
	}
	if err := s.prepareNodeMark(); err != nil {
		return err
	}
	c, follower := s.started.Cluster, &standby{node: n, began: time.Now()}
	defer follower.close()
	n.cluster, err = cluster.Open(ctx, cluster.Options{
		Dir: s.started.Data, Name: c.Node, Listen: c.Listen, Peers: c.Peers, Keys: n.keys,
		Routing: c.Routing, Version: s.Version, Logger: s.Logger, Settled: follower.follow, Handler: n.connHandler,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.cluster.Close()) }()
	if err := s.listeners.addSocket(s.started, s.Logger); err != nil {
		return err
	}
	n.addresses = s.listeners.addressesWith(nats.Addr())
	fronts := map[cluster.FrontEnd]net.Listener{cluster.HTTP: web, cluster.NATS: nats}
	if s.listeners.socket != nil {
		fronts[cluster.Socket] = s.listeners.socket
	}
	defer n.openRelay(fronts)()

	s.Logger.Info("joining the cluster", "version", s.Version, "node", c.Node, "listen", c.Listen, "data", s.started.Data)
	for ctx.Err() == nil {
		term, err := n.standBy(ctx)
		if err == nil {
			follower.close()
			err = n.lead(ctx, term)
		}
		if err != nil && !errors.Is(err, ctx.Err()) {
			return err
		}
	}
	return nil
}

// standBy returns once this node has taken over.
func (n *node) standBy(ctx context.Context) (term *cluster.Term, err error) {
	led := make(chan struct{})
	go func() {
		defer close(led)
		term, err = n.cluster.Lead(ctx)
	}()
	for {
		select {
		case <-n.Reload:
			n.reloadNode(ctx)
		case <-led:
			return term, err
		}
	}
}

// lead runs a gateway until ctx or the term ends. The end of a term is no error.
func (n *node) lead(ctx context.Context, term *cluster.Term) (err error) {
	defer term.Close()
	defer func() {
		if lost := context.Cause(term.Context()); lost != nil {
			n.Logger.Warn("this node is no longer active", "why", lost)
			err = nil
		}
	}()
	options := n.gatewayOptions(term, n.keys, term.Restored())
	options.Config, options.Lease, options.Node = n.config, term, n.started.Cluster.Node
	if n.gw, err = gateway.Start(ctx, options); err != nil {
		return err
	}
	defer func() { err, n.gw = errors.Join(err, n.gw.Close()), nil }()
	return n.serveTerm(ctx, term)
}

func (n *node) serveTerm(ctx context.Context, term *cluster.Term) error {
	inner, err := n.openTermListeners()
	if err != nil {
		return fmt.Errorf("open the listeners of this term: %w", err)
	}
	defer n.startFrontEnds(n.addresses).close()
	n.termListeners.Store(inner)
	defer n.termListeners.Store(nil)

	for n.Logger.Info("this node is active"); ; {
		if err := term.Serve(n.config.Cluster.Routing); err != nil {
			return err
		}
		select {
		case <-n.Reload:
			n.reloadNode(ctx)
		case <-term.Context().Done():
			return nil
		case <-ctx.Done():
			n.shutDown(ctx)
			return nil
		}
	}
}

func (n *node) reloadNode(ctx context.Context) {
	if loaded := n.reload(ctx); loaded != nil {
		n.config = loaded
		n.cluster.SetRouting(loaded.Cluster.Routing)
	}
}

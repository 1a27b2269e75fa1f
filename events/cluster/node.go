// Package cluster keeps one log on three nodes, and chooses the one node that may write to it.
//
// The nodes share a JetStream stream of commits. Each message of it is published at the sequence
// that its writer expects, so of two nodes that think they are active only one can record anything.
// Every node applies the commits to a store of its own, which is therefore a whole log. The stream
// is the lease too: the active node writes to it several times a second, and another may claim it
// only after a silence. docs/cluster.md has the rest.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
)

// Options describes one node. All are required.
type Options struct {
	Dir    string // the data folder
	Name   string
	Listen string
	Peers  []string // of all nodes, this one too
	Keys   *events.Keys

	Routing string // a digest of what the nodes' configurations must agree on
	Version string
	Logger  *slog.Logger

	// Settled is called on a standby, between commits, when its log holds every record up to an id.
	Settled func(ctx context.Context, log *store.Store, through events.ID) error
	// Handler returns what takes the connections that other nodes pass on, or nil while nothing does.
	Handler func(FrontEnd) func(net.Conn)
}

// Node is a member of a cluster.
type Node struct {
	options Options
	mesh    *mesh
	replica *replica
	stream  *stream

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	inTerm  atomic.Bool
	behind  atomic.Bool // the stream does not lead on from its log

	mu      sync.Mutex
	routing string
	active  bool
	problem string // why this node could not take over now
	remote  *remoteTerm
}

// Open starts a node. It does not wait for the others.
func Open(ctx context.Context, options Options) (_ *Node, err error) {
	n := &Node{options: options, routing: options.Routing, problem: "it is starting"}
	n.life, n.end = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	if n.mesh, err = newMesh(options.Keys, options.Peers); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; cluster.listen must be a free address of this machine", err)
	}
	context.AfterFunc(n.life, func() { listener.Close() })
	if n.replica, err = openReplica(ctx, options.Dir, options.Logger); err != nil {
		return nil, err
	}
	routes, err := n.forwardRoutes()
	if err != nil {
		return nil, err
	}
	if n.stream, err = startStream(options, routes); err != nil {
		return nil, fmt.Errorf("start the cluster's JetStream: %w", err)
	}
	n.running.Go(func() { Accept(listener, n.answer) })
	return n, nil
}

// SetRouting takes in a new configuration.
func (n *Node) SetRouting(routing string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.routing = routing
}

// Close leaves the cluster. Lead must have returned, and its term must be closed.
func (n *Node) Close() error {
	if n.stream != nil {
		n.stream.Stop()
	}
	n.end()
	n.running.Wait()
	if n.replica == nil {
		return nil
	}
	return n.replica.close()
}

// answer serves a connection from another node.
func (n *Node) answer(raw net.Conn) {
	conn, wanted, err := n.mesh.greet(n.life, raw)
	if err != nil {
		n.options.Logger.Debug("refused a connection to cluster.listen", "from", raw.RemoteAddr(), "error", err)
		raw.Close()
		return
	}
	switch wanted {
	case routeService:
		n.takeRoute(conn)
	case statusService:
		n.tellStatus(conn)
	case copyService:
		n.serveCopy(conn)
	default:
		n.takeTunnel(FrontEnd(wanted), conn)
	}
}

package server

import (
	"context"
	"net"
	"sync"

	"github.com/inturn-gateway/inturn/cmd/internal/natsdoor"
	"github.com/inturn-gateway/inturn/events/store/cluster"
)

// entrances lead to the doors of one term, from this node's listeners and from the other nodes.
type entrances struct {
	http, socket *handOver
	nats         net.Addr
}

// openEntrances puts listeners that end with the term in the place of the node's own.
func (n *node) openEntrances() (_ *entrances, err error) {
	l := n.listeners
	l.nats, err = natsdoor.Listen(natsdoor.Options{
		Address: "127.0.0.1:0", TLS: l.tls, Connections: n.started.Limits.Connections, Version: n.Version, Logger: n.Logger,
	})
	if err != nil {
		return nil, err
	}
	e := &entrances{http: newHandOver(l.tcp.Addr()), socket: newHandOver(socketAddress), nats: l.nats.Addr()}
	l.tcp, l.socket = e.http, e.socket
	return e, nil
}

// entrance returns what takes a door's connections, or nil unless this node is active.
func (n *node) entrance(door cluster.Door) func(net.Conn) {
	switch e := n.entrances.Load(); {
	case e == nil:
		return nil
	case door == cluster.HTTP:
		return e.http.give
	case door == cluster.Socket:
		return e.giveSocket
	case door == cluster.NATS:
		return e.giveNATS
	default:
		return nil
	}
}

var socketAddress = &net.UnixAddr{Net: "unix"}

// farSocket came to another node's socket. This kernel knows nothing of its process.
type farSocket struct{ net.Conn }

func (farSocket) LocalAddr() net.Addr { return socketAddress }

func (e *entrances) giveSocket(client net.Conn) {
	if _, near := client.(*net.UnixConn); !near {
		client = farSocket{client}
	}
	e.socket.give(client)
}

// giveNATS goes over loopback, because a NATS server takes no connection that it has not accepted.
func (e *entrances) giveNATS(client net.Conn) {
	defer client.Close()
	if door, err := net.Dial("tcp", e.nats.String()); err == nil {
		cluster.Pipe(context.Background(), client, door) // the door ends it
	}
}

// handOver is a listener for connections that were accepted elsewhere.
type handOver struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func newHandOver(address net.Addr) *handOver {
	return &handOver{address: address, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (h *handOver) give(client net.Conn) {
	select {
	case h.conns <- client:
	case <-h.closed:
		client.Close()
	}
}

func (h *handOver) Accept() (net.Conn, error) {
	select {
	case client := <-h.conns:
		return client, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handOver) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *handOver) Addr() net.Addr { return h.address }

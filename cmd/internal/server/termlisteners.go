package server

import (
	"context"
	"net"
	"sync"

	"github.com/inturn-gateway/inturn/cmd/internal/natsapi"
	"github.com/inturn-gateway/inturn/events/cluster"
)

// termListeners lead to the front ends of one term, from this node's listeners and from the other nodes.
type termListeners struct {
	http, socket *chanListener
	nats         net.Addr
}

// openTermListeners puts listeners that end with the term in the place of the node's own.
func (n *node) openTermListeners() (_ *termListeners, err error) {
	l := n.listeners
	l.nats, err = natsapi.Listen(natsapi.Options{
		Address: "127.0.0.1:0", TLS: l.tls, Connections: n.started.Limits.Connections, Version: n.Version, Logger: n.Logger,
	})
	if err != nil {
		return nil, err
	}
	e := &termListeners{http: newChanListener(l.tcp.Addr()), socket: newChanListener(socketAddress), nats: l.nats.Addr()}
	l.tcp, l.socket = e.http, e.socket
	return e, nil
}

// connHandler returns what takes a front end's connections, or nil unless this node is active.
func (n *node) connHandler(frontEnd cluster.FrontEnd) func(net.Conn) {
	switch e := n.termListeners.Load(); {
	case e == nil:
		return nil
	case frontEnd == cluster.HTTP:
		return e.http.deliver
	case frontEnd == cluster.Socket:
		return e.deliverSocket
	case frontEnd == cluster.NATS:
		return e.deliverNATS
	default:
		return nil
	}
}

var socketAddress = &net.UnixAddr{Net: "unix"}

// relayedSocket came to another node's socket. This kernel knows nothing of its process.
type relayedSocket struct{ net.Conn }

func (relayedSocket) LocalAddr() net.Addr { return socketAddress }

func (e *termListeners) deliverSocket(client net.Conn) {
	if _, near := client.(*net.UnixConn); !near {
		client = relayedSocket{client}
	}
	e.socket.deliver(client)
}

// deliverNATS goes over loopback, because a NATS server takes no connection that it has not accepted.
func (e *termListeners) deliverNATS(client net.Conn) {
	defer client.Close()
	if server, err := net.Dial("tcp", e.nats.String()); err == nil {
		cluster.Pipe(context.Background(), client, server) // the NATS server closes it
	}
}

// chanListener is a listener for connections that were accepted elsewhere.
type chanListener struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func newChanListener(address net.Addr) *chanListener {
	return &chanListener{address: address, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (h *chanListener) deliver(client net.Conn) {
	select {
	case h.conns <- client:
	case <-h.closed:
		client.Close()
	}
}

func (h *chanListener) Accept() (net.Conn, error) {
	select {
	case client := <-h.conns:
		return client, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *chanListener) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *chanListener) Addr() net.Addr { return h.address }

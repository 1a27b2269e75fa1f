package cluster

import (
	"context"
	"errors"
	"net"
)

// FrontEnd is a kind of client connection that a standby passes on to the active node.
type FrontEnd byte

// The front ends of a gateway.
const (
	HTTP   FrontEnd = 'H'
	Socket FrontEnd = 'U'
	NATS   FrontEnd = 'N'
)

// ErrNoActiveNode means that a connection was passed to nobody.
var ErrNoActiveNode = errors.New("no node is active")

// remoteTerm is another node's term, as a standby sees it.
type remoteTerm struct {
	node, term string
	ctx        context.Context // ends once the term is known or presumed to be over
	end        context.CancelFunc
}

// follow notes whose term it is. Nil says nobody's, or this node's.
func (n *Node) follow(h *header) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.remote != nil && (h == nil || h.Term != n.remote.term) {
		n.remote.end()
		n.remote = nil
	}
	if n.remote == nil && h != nil && h.Phase == serving && h.Node != n.options.Name {
		n.remote = &remoteTerm{node: h.Node, term: h.Term}
		n.remote.ctx, n.remote.end = context.WithCancel(n.life)
	}
}

// Tunnel opens a connection to a front end of the active node, if that is another one. Ctx bounds the
// opening. The context that is returned ends when that node is no longer active.
func (n *Node) Tunnel(ctx context.Context, frontEnd FrontEnd) (net.Conn, context.Context, error) {
	n.mu.Lock()
	r := n.remote
	n.mu.Unlock()
	if r == nil {
		return nil, nil, ErrNoActiveNode
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	address := n.mesh.addressOf(ctx, r.node)
	if address == "" {
		return nil, nil, ErrNoActiveNode
	}
	conn, err := n.mesh.dial(ctx, address, service(frontEnd))
	if err != nil {
		return nil, nil, errors.Join(ErrNoActiveNode, err)
	}
	if _, err := readByte(ctx, conn); err != nil {
		conn.Close()
		n.mesh.addresses.Delete(r.node) // the address may be another node's by now
		return nil, nil, errors.Join(ErrNoActiveNode, err)
	}
	return conn, r.ctx, nil
}

// takeTunnel says yes with one byte, so that the other node passes nothing on to a closed front end.
func (n *Node) takeTunnel(frontEnd FrontEnd, conn net.Conn) {
	if take := n.options.Handler(frontEnd); take != nil {
		if _, err := conn.Write([]byte{byte(frontEnd)}); err == nil {
			take(conn)
			return
		}
	}
	conn.Close()
}

func (m *mesh) addressOf(ctx context.Context, node string) string {
	if address, known := m.addresses.Load(node); known {
		return address.(string)
	}
	for peer := range m.survey(ctx) {
		if peer.Node == node {
			return peer.Address
		}
	}
	return ""
}

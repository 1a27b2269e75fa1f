// Package peer finds out which process is behind a call, and whether it still runs.
package peer

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// connection is what is known of the other end of one connection.
type connection struct {
	pid  int // from the kernel; 0 if it does not say
	last atomic.Pointer[finding]
}

// finding saves a connection's later calls from asking the kernel again.
type finding struct {
	claim   string
	process *events.Process
}

type connectionKey struct{}

// WithConn returns the context for the calls that arrive on conn.
func WithConn(ctx context.Context, conn net.Conn) context.Context {
	c := new(connection)
	if socket, ok := conn.(*net.UnixConn); ok {
		c.pid = peerPID(socket)
	}
	return context.WithValue(ctx, connectionKey{}, c)
}

// Identify returns the process behind a call, or nil if nothing is known. claim is the call's
// Inturn-Process header, and may be empty. The result is shared and must not be changed.
//
// On a Unix socket the kernel names the peer. A claim is verified if it names the peer or one of
// its ancestors, as the CLI does with the agent that ran it; with no claim, the process is the peer.
func Identify(ctx context.Context, claim string) (*events.Process, error) {
	c, ok := ctx.Value(connectionKey{}).(*connection)
	if !ok {
		return parseClaim(claim)
	}
	if last := c.last.Load(); last != nil && last.claim == claim {
		return last.process, nil
	}
	process, err := parseClaim(claim)
	if err != nil {
		return nil, err
	}
	if verified := verify(c.pid, process); verified != nil {
		process = verified
	}
	c.last.Store(&finding{claim, process})
	return process, nil
}

func parseClaim(claim string) (*events.Process, error) {
	if claim == "" {
		return nil, nil
	}
	var process events.Process
	if err := decode.JSON([]byte(claim), &process); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "header %s: %v", api.ProcessHeader, err)
	}
	process.Verified = false
	return &process, nil
}

// peerPID returns 0 if the kernel does not say, as for a peer in another PID namespace.
func peerPID(socket *net.UnixConn) (pid int) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) { pid = socketPID(int(fd)) }) // fails only on a closed socket
	return pid
}

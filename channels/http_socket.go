package channels

import (
	"errors"
	"net"
	"sync/atomic"
	"syscall"
)

// socket is the TCP connection under an HTTP connection. It can prove that no byte of a request was
// written, which net/http knows but does not tell.
type socket struct {
	net.Conn
	raw     syscall.RawConn
	onClose func()
	state   atomic.Int32
}

// The states of a socket. It starts as written, because a TLS handshake needs no watching.
const (
	written       int32 = iota
	unwritten           // a request is about to be sent on a new connection
	unwrittenIdle       // the same, on a connection that has been idle
	sealed              // nothing of the request was written, and nothing will be
)

var errClosedIdle = errors.New("the target closed the connection before the request")

// begin marks the start of a request.
func (s *socket) begin(reused bool) {
	if reused {
		s.state.Store(unwrittenIdle)
	} else {
		s.state.Store(unwritten)
	}
}

// seal reports whether nothing was written since begin, and if so keeps it that way.
func (s *socket) seal() bool {
	return s.state.CompareAndSwap(unwritten, sealed) || s.state.CompareAndSwap(unwrittenIdle, sealed) ||
		s.state.Load() == sealed
}

func (s *socket) Write(p []byte) (int, error) {
	if state := s.state.Load(); state != written {
		if state == sealed || state == unwrittenIdle && !s.quiet() || !s.state.CompareAndSwap(state, written) {
			s.seal()
			return 0, errClosedIdle
		}
	}
	return s.Conn.Write(p)
}

// quiet asks the kernel whether the connection is open with nothing to read. On a busy machine
// net/http notices a close milliseconds after it arrived.
func (s *socket) quiet() bool {
	var peekErr error
	err := s.raw.Control(func(fd uintptr) {
		var one [1]byte
		_, _, peekErr = syscall.Recvfrom(int(fd), one[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err == nil && errors.Is(peekErr, syscall.EAGAIN)
}

func (s *socket) Close() error {
	s.onClose()
	return s.Conn.Close()
}

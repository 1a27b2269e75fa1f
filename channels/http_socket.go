package channels

import (
	"errors"
	"sync/atomic"
	"syscall"
)

// httpSocket is the socket as net/http sees it.
type httpSocket struct {
	*socket
	onClose func()
	wasIdle atomic.Bool // the next write is the first after an idle time
}

var errClosedIdle = errors.New("the target closed the connection before the request")

func (s *httpSocket) Write(p []byte) (int, error) {
	if s.wasIdle.Load() {
		if !s.quiet() {
			return 0, errClosedIdle
		}
		s.wasIdle.Store(false)
	}
	n, err := s.socket.Write(p)
	// A target may refuse an upload and hang up without reading it. Told that the write failed,
	// net/http would drop the answer. Its reader finds the answer, or else the same failure.
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return len(p), nil
	}
	return n, err
}

// quiet asks the kernel whether the connection is open with nothing to read. On a busy machine
// net/http notices a close milliseconds after it arrived.
func (s *httpSocket) quiet() bool {
	var peekErr error
	err := s.raw.Control(func(fd uintptr) {
		var one [1]byte
		_, _, peekErr = syscall.Recvfrom(int(fd), one[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err == nil && errors.Is(peekErr, syscall.EAGAIN)
}

func (s *httpSocket) Close() error {
	s.onClose()
	return s.socket.Close()
}

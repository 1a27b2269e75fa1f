package http

import (
	"errors"
	"sync/atomic"
	"syscall"

	"github.com/inturn-gateway/inturn/channels/socket"
)

// httpSocket is the socket as net/http sees it.
type httpSocket struct {
	*socket.Conn
	onClose func()
	wasIdle atomic.Bool // the next write is the first after an idle time
}

var errClosedIdle = errors.New("the target closed the connection before the request")

func (s *httpSocket) Write(p []byte) (int, error) {
	if s.wasIdle.Load() {
		if !s.Quiet() {
			return 0, errClosedIdle
		}
		s.wasIdle.Store(false)
	}
	n, err := s.Conn.Write(p)
	// A target may refuse an upload and hang up without reading it. Told that the write failed,
	// net/http would drop the answer. Its reader finds the answer, or else the same failure.
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return len(p), nil
	}
	return n, err
}

func (s *httpSocket) Close() error {
	s.onClose()
	return s.Conn.Close()
}

package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
)

// startWithin allows for a command such as npx, which first downloads its server. A call waits only
// for its own timeout, and the start goes on without it.
const startWithin = 5 * time.Minute

// sessions opens a session when one is needed, and closes each that is retired once no call uses it.
type sessions struct {
	keys *channels.Keyring
	open func(serve func(*message) []byte) (transport, error)

	mu      sync.Mutex
	current *session
	closed  bool
}

// take returns a session for the caller to release, and its tools as it has listed them since that time.
func (ss *sessions) take(ctx context.Context, since time.Time) (*session, *events.Tools, error) {
	for tries := 1; ; tries++ {
		s := ss.join()
		select {
		case <-s.ready:
		case <-ctx.Done():
			ss.release(s)
			return nil, nil, errors.New("the server has not finished starting")
		}
		if s.failure != nil {
			ss.release(s)
			return nil, nil, fmt.Errorf("the server did not start: %w", s.failure)
		}
		tools, err := s.toolsSince(ctx, since)
		if err == nil {
			return s, tools, nil
		}
		if !errors.Is(ctx.Err(), context.Canceled) { // A caller that leaves says nothing about the server.
			ss.retire(s)
		}
		ss.release(s)
		if tries == 2 || ctx.Err() != nil { // The first failure may be that of a session which has expired.
			return nil, nil, fmt.Errorf("the server did not list its tools: %w", err)
		}
	}
}

func (ss *sessions) join() *session {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	s := ss.current
	if s != nil && isClosed(s.ready) && (s.failure != nil || !s.usable()) {
		if ss.retireLocked(s) {
			go s.stop()
		}
		s = nil
	}
	if s == nil {
		s = &session{keys: ss.keys, opened: make(chan struct{}), ready: make(chan struct{}), retired: ss.closed}
		s.tools.listing = make(chan struct{}, 1)
		if !ss.closed {
			ss.current = s
		}
		go ss.start(s)
	}
	s.users++
	return s
}

func (ss *sessions) start(s *session) {
	defer close(s.ready)
	t, err := ss.open(s.serve)
	if s.failure = err; err != nil {
		close(s.opened)
		return
	}
	s.transport = t
	close(s.opened)
	ctx, cancel := context.WithTimeout(context.Background(), startWithin)
	defer cancel()
	if s.failure = s.handshake(ctx); s.failure != nil {
		s.close()
	}
}

// stop closes a session, even one that is still starting.
func (s *session) stop() {
	if <-s.opened; s.transport != nil {
		s.close()
	}
}

func (ss *sessions) release(s *session) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if s.users--; s.users == 0 && s.retired {
		go s.stop()
	}
}

// retire gives later calls a new session. The caller has taken this one.
func (ss *sessions) retire(s *session) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.retireLocked(s)
}

func (ss *sessions) retireLocked(s *session) (unused bool) {
	if s.retired = true; ss.current == s {
		ss.current = nil
	}
	return s.users == 0
}

// close stops the server, now if it is idle and otherwise after its last call.
func (ss *sessions) close() {
	ss.mu.Lock()
	s := ss.current
	unused := s != nil && ss.retireLocked(s)
	ss.closed = true
	ss.mu.Unlock()
	if unused {
		s.stop()
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

package channels

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
)

// socket is a TCP connection to a target, on any channel. A call runs between begin and end.
//
// After a plain close the kernel goes on sending what was written, for minutes, so a call that was
// given up could arrive after its successor. A socket is therefore reset if it is closed during a
// call, or if the process dies. To give a call up, close the socket itself before the protocol on
// top of it, whose goodbye may block, or make a cut call look whole.
type socket struct {
	net.Conn
	raw   syscall.RawConn
	close func() error

	mu      sync.Mutex
	inCall  bool
	permit  func() error
	written bool  // a byte of the call has gone to the kernel
	barred  error // why nothing more may be written
}

var errSealed = errors.New("the call was given up")

func dial(ctx context.Context, address string) (*socket, error) {
	return dialWith(ctx, new(net.Dialer), "tcp", address)
}

// dialWith makes every connection to a target.
func dialWith(ctx context.Context, dialer *net.Dialer, network, address string) (*socket, error) {
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	raw, err := tcp.SyscallConn()
	if err = errors.Join(err, tcp.SetLinger(0)); err != nil {
		_ = tcp.Close()
		return nil, err
	}
	s := &socket{Conn: tcp, raw: raw}
	s.close = sync.OnceValue(func() error {
		s.mu.Lock()
		if !s.inCall {
			_ = tcp.SetLinger(-1) // If this fails, the target merely sees a reset.
		}
		s.mu.Unlock()
		return tcp.Close()
	})
	return s, nil
}

// begin marks the start of a call. The permit, if not nil, is asked before each write until end.
func (s *socket) begin(permit func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inCall, s.permit, s.written = true, permit, false
}

// end marks a call as answered in full, so that the socket can be closed in the usual way.
func (s *socket) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inCall, s.permit = false, nil
}

// seal stops all writing. It reports whether any byte was written since begin, and the permit's
// error if that refused one.
func (s *socket) seal() (written bool, refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.barred == nil {
		s.barred = errSealed
	}
	if errors.Is(s.barred, errSealed) {
		return s.written, nil
	}
	return s.written, s.barred
}

// Write asks the permit before each system call, since a long write may wait between two of them.
func (s *socket) Write(p []byte) (n int, err error) {
	waitErr := s.raw.Write(func(fd uintptr) (done bool) {
		for err = nil; n < len(p) && (err == nil || errors.Is(err, syscall.EINTR)); {
			var more int
			more, err = s.writeOnce(int(fd), p[n:])
			n += more
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if waitErr != nil {
		return n, waitErr
	}
	return n, err
}

func (s *socket) writeOnce(fd int, p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.barred == nil && s.permit != nil {
		s.barred = s.permit()
	}
	if s.barred != nil {
		return 0, s.barred
	}
	n, err := syscall.Write(fd, p)
	if err != nil {
		return 0, &net.OpError{Op: "write", Net: "tcp", Addr: s.RemoteAddr(), Err: os.NewSyscallError("write", err)}
	}
	s.written = true
	return n, nil
}

// Close returns, to every caller, only once the kernel has closed the connection.
func (s *socket) Close() error { return s.close() }

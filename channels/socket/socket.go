// Package socket holds the connections of channels: a TCP connection that can prove whether any of a
// call left, and a pool of idle ones.
package socket

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
)

// Conn is a TCP connection to a target. A call runs between Begin and End.
//
// After a plain close the kernel goes on sending what was written, for minutes, so a call that was
// given up could arrive after its successor. A socket is therefore reset if it is closed during a
// call, or if the process dies. To give a call up, close the socket itself before the protocol on
// top of it, whose goodbye may block, or make a cut call look whole.
type Conn struct {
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

// Dial connects to a TCP address.
func Dial(ctx context.Context, address string) (*Conn, error) {
	return DialWith(ctx, new(net.Dialer), "tcp", address)
}

// DialWith is Dial with a choice of dialer and of tcp, tcp4 or tcp6.
func DialWith(ctx context.Context, dialer *net.Dialer, network, address string) (*Conn, error) {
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
	s := &Conn{Conn: tcp, raw: raw}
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

// Begin marks the start of a call. The permit, if not nil, is asked before each write until End.
func (s *Conn) Begin(permit func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inCall, s.permit, s.written = true, permit, false
}

// End marks a call as answered in full, so that the socket can be closed in the usual way.
func (s *Conn) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inCall, s.permit = false, nil
}

// Seal stops all writing. It reports whether any byte was written since Begin, and the permit's
// error if that refused one.
func (s *Conn) Seal() (written bool, refusal error) {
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
func (s *Conn) Write(p []byte) (n int, err error) {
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

func (s *Conn) writeOnce(fd int, p []byte) (int, error) {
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

// Quiet asks the kernel whether the connection is open with nothing to read. On a busy machine a
// reader notices a close milliseconds after it arrived.
func (s *Conn) Quiet() bool {
	var peekErr error
	err := s.raw.Control(func(fd uintptr) {
		var one [1]byte
		_, _, peekErr = syscall.Recvfrom(int(fd), one[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err == nil && errors.Is(peekErr, syscall.EAGAIN)
}

// Close returns, to every caller, only once the kernel has closed the connection.
func (s *Conn) Close() error { return s.close() }

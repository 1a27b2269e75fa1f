package http

import (
	"bufio"
	"fmt"
	"net"
	"net/url"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/channels/socket"
)

func TestIdleBoundsFollowTheTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conns := newHTTPConns(&url.URL{}, dialer{})
		bounds := func() []time.Duration {
			shortest, longest := conns.safeIdle(writeIdle)
			return []time.Duration{shortest, longest}
		}
		wantEqual(t, "at first", bounds(), []time.Duration{trialIdle, writeIdle})
		conns.keepsAlive = true
		conns.sawClose(100 * time.Millisecond)
		wantEqual(t, "after a close at 100ms", bounds(), []time.Duration{0, 25 * time.Millisecond})
		for range 3 {
			time.Sleep(closeMemory / 2)
			conns.sawClose(150 * time.Millisecond)
			wantEqual(t, "after one noticed late", bounds(), []time.Duration{0, 25 * time.Millisecond})
		}
		conns.sawClose(0)
		wantEqual(t, "after a close at once", bounds(), []time.Duration{trialIdle, 0})
		time.Sleep(closeMemory)
		wantEqual(t, "much later", bounds(), []time.Duration{trialIdle, writeIdle})
	})
}

func TestSocketProvesThatNothingWasWritten(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	s := &httpSocket{Conn: must(socket.Dial(t.Context(), listener.Addr().String())), onClose: func() {}}
	defer s.Close()
	peer := must(listener.Accept())

	s.Begin(nil)
	must(fmt.Fprintln(s, "first"))
	must(bufio.NewReader(peer).ReadString('\n'))
	s.End()

	peer.Close()
	for s.Quiet() {
		runtime.Gosched()
	}
	s.Begin(nil)
	s.wasIdle.Store(true)
	n, _ := fmt.Fprintln(s, "second")
	wantEqual(t, "bytes written after the close", n, 0)
	written, _ := s.Seal()
	wantEqual(t, "written", written, false)
}

func TestWithTicket(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:             `{"n\"":7}`,
		" {\r\n}\n":      " {\"n\\\"\":7\r\n}\n",
		`{"a":{}}`:       `{"a":{},"n\"":7}`,
		`{"a":"{" }`:     `{"a":"{","n\"":7 }`,
		`{"é":"\u00e9"}`: `{"é":"\u00e9","n\"":7}`,
	} {
		wantEqual(t, body, string(must(withTicket([]byte(body), `n"`, 7))), want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

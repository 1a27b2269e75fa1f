package channels

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// sendAll sends d from n goroutines, each times in a row, and returns a function that waits for all.
func sendAll(t *testing.T, f *fixture, d Dispatch, n, each int) (wait func()) {
	var senders sync.WaitGroup
	for range n {
		senders.Go(func() {
			for range each {
				if e := f.send(d); e.Outcome != events.Succeeded {
					t.Errorf("got %q: %s", e.Outcome, e.Detail)
				}
			}
		})
	}
	return senders.Wait
}

// The calls are reads, so that a stall of the machine cannot age a connection out of use.
func TestBusyTargetIsNotDialledAgain(t *testing.T) {
	const lanes = 256
	web := startHTTP(t)
	f := newFixture(t, "url: "+web.URL)
	for round := range 3 {
		release := web.Hold(target.Any)
		wait := sendAll(t, f, f.route(api.Request{Method: "GET", Path: "/x"}), lanes, 1)
		must(web.Await(t.Context(), (round+1)*lanes))
		release()
		wait()
	}
	wantEqual(t, "connections", web.Connections(), lanes)
}

func TestTargetThatHangsUpUnannouncedCausesNoUnknown(t *testing.T) {
	var arrivals atomic.Int32
	f := newFixture(t, "url: "+serving(t, func(w http.ResponseWriter, r *http.Request) {
		must(io.ReadAll(r.Body))
		arrivals.Add(1)
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	}))
	sendAll(t, f, f.write(), 1, 50)()
	wantEqual(t, "arrivals", arrivals.Load(), 50)
}

func TestConnectionClosedWhileIdleIsReplaced(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	f := newFixture(t, "url: "+server.URL)
	for range 20 {
		wantSent(t, f.send(f.write()), events.Failed, "404")
		server.CloseClientConnections()
	}
}

func TestIdleBoundsFollowTheTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conns := newHTTPConns(&url.URL{})
		bounds := func() []time.Duration {
			shortest, longest := conns.safeIdle(writeIdle)
			return []time.Duration{shortest, longest}
		}
		wantEqual(t, "at first", bounds(), []time.Duration{probation, writeIdle})
		conns.keepsAlive = true
		conns.sawClose(100 * time.Millisecond)
		wantEqual(t, "after a close at 100ms", bounds(), []time.Duration{0, 25 * time.Millisecond})
		for range 3 {
			time.Sleep(habitMemory / 2)
			conns.sawClose(150 * time.Millisecond)
			wantEqual(t, "after one noticed late", bounds(), []time.Duration{0, 25 * time.Millisecond})
		}
		conns.sawClose(0)
		wantEqual(t, "after a close at once", bounds(), []time.Duration{probation, 0})
		time.Sleep(habitMemory)
		wantEqual(t, "much later", bounds(), []time.Duration{probation, writeIdle})
	})
}

func TestSocketProvesThatNothingWasWritten(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	s := &httpSocket{socket: must(dial(t.Context(), listener.Addr().String())), onClose: func() {}}
	defer s.Close()
	peer := must(listener.Accept())

	s.begin(nil)
	must(fmt.Fprintln(s, "first"))
	must(bufio.NewReader(peer).ReadString('\n'))
	s.end()

	peer.Close()
	for s.quiet() {
		runtime.Gosched()
	}
	s.begin(nil)
	s.wasIdle.Store(true)
	n, _ := fmt.Fprintln(s, "second")
	wantEqual(t, "bytes written after the close", n, 0)
	written, _ := s.seal()
	wantEqual(t, "written", written, false)
}

func TestCloseLetsCallsInFlightFinish(t *testing.T) {
	web := startHTTP(t)
	f := newFixture(t, "url: "+web.URL)
	release := web.Hold(target.Any)
	wait := sendAll(t, f, f.write(), 1, 1)
	must(web.Await(t.Context(), 1))
	f.Close()
	release()
	wait()
	wantSent(t, f.send(f.write()), events.Succeeded, "")
	wantEqual(t, "connections", web.Connections(), 2)
}

type closable struct{ closed atomic.Bool }

func (c *closable) close() { c.closed.Store(true) }

func TestPoolClosesWhatStaysIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, older, newer := &pool[*closable]{keep: time.Minute}, &closable{}, &closable{}
		closedAfter := func(d time.Duration) []bool {
			time.Sleep(d)
			synctest.Wait()
			return []bool{older.closed.Load(), newer.closed.Load()}
		}
		p.put(older)
		wantEqual(t, "at 40s", closedAfter(40*time.Second), []bool{false, false})
		p.put(newer)
		wantEqual(t, "at 60s", closedAfter(20*time.Second), []bool{true, false})
		wantEqual(t, "at 100s", closedAfter(40*time.Second), []bool{true, true})
	})
}

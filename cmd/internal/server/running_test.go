package server_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const note = `{"action": "note", "params": {"id": "1"}}`

func awaitArrivals(t *testing.T, g *st.Gateway, n int) {
	t.Helper()
	st.Await(t, "calls to reach the target", func() bool { return len(g.Target.Arrivals()) == n })
}

func TestReload(t *testing.T) {
	g := st.Start(t, "")
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)

	g.Configure("limits: {open_per_lane: 1}\nlisten_on: x")
	g.Reload()
	if !strings.Contains(g.Log(), "reload refused") || !strings.Contains(g.Log(), "listen_on") {
		t.Error("the log does not name the mistake")
	}
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)

	g.Configure("limits: {open_per_lane: 2}\nlisten: localhost:0")
	g.Reload()
	if got := g.Call(st.AgentA, "POST /v1/tickets", st.Write); got.Status != 429 {
		t.Errorf("past the new limit: %d %s", got.Status, got.Body)
	}
	if !strings.Contains(g.Log(), "settings=listen\n") {
		t.Error("the log does not say what needs a restart")
	}
}

func TestReloadRenewsTheCertificate(t *testing.T) {
	g := st.New(t, st.TLS)
	handshake := func(trust *tls.Config) error {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(g.URL, "https://"), trust)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	first := g.WriteCertificate()
	must(t, g.Start(), handshake(first), os.WriteFile(g.Path("key.pem"), []byte("half written"), 0o600))
	g.Reload()
	must(t, handshake(first))

	second := g.WriteCertificate()
	g.Reload()
	must(t, handshake(second))
	wantError(t, handshake(first), "certificate")
}

func TestStoppingLetsACallInFlightFinish(t *testing.T) {
	g := st.Start(t, "")
	release := g.Target.Hold(target.Any)
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", note)
	awaitArrivals(t, g, 1)

	stopped := make(chan error)
	go func() { stopped <- g.Stop() }()
	st.Await(t, "the drain", func() bool { return g.Call("", "GET /healthz", "").Status == 503 })
	if got := g.Call(st.AgentA, "POST /v1/tickets", st.Write); got.Status != 503 {
		t.Errorf("a new call: %d %s", got.Status, got.Body)
	}
	release()
	must(t, <-stopped, g.Start())
	if ticket := st.OK[api.Ticket](g, st.AgentA, "GET /v1/tickets/note-1:1", ""); ticket.State != lanes.Succeeded {
		t.Errorf("after the restart the ticket is %s", ticket.State)
	}
}

func TestStoppingHasALimit(t *testing.T) {
	g := st.Start(t, "limits: {shutdown: 10ms}")
	g.Target.Hold(target.Any)
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", note)
	awaitArrivals(t, g, 1)
	must(t, g.Stop(), g.Start())
	if ticket := st.OK[api.Ticket](g, st.AgentA, "GET /v1/tickets/note-1:1?wait=20s", ""); ticket.State != lanes.Unknown {
		t.Errorf("after the restart the ticket is %s", ticket.State)
	}
}

func TestIdleConnectionsMakeRoom(t *testing.T) {
	g := st.Start(t, "limits: {connections: 2}")
	var idle []net.Conn
	for range 200 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
		must(t, err)
		defer conn.Close()
		idle = append(idle, conn)
	}
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	must(t, idle[0].SetReadDeadline(time.Now().Add(5*time.Second))) // before the wait for headers would end it
	if _, err := idle[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the longest idle connection: %v, want it closed", err)
	}
}

func TestBusyConnectionsAreLimited(t *testing.T) {
	g := st.Start(t, "limits: {connections: 2}")
	release := g.Target.Hold(target.Any)
	var calls sync.WaitGroup
	for _, id := range []string{"1", "2"} {
		calls.Go(func() {
			if got := g.Call(st.AgentA, "PUT /t/docs/notes/"+id, ""); got.Status != 200 {
				t.Errorf("a call within the limit: %d %s", got.Status, got.Body)
			}
		})
	}
	awaitArrivals(t, g, 2)
	if got := g.Call(st.AgentB, "GET /v1/status", ""); got.Status != 429 || !strings.Contains(got.Body, "limits.connections") {
		t.Errorf("past the limit: %d %s", got.Status, got.Body)
	}
	release()
	calls.Wait()
	g.AwaitEvent("note-1", 1, events.Concluded)
}

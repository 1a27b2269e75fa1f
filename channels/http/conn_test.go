package http_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// The calls are reads, so that a stall of the machine cannot age a connection out of use.
func TestBusyTargetIsNotDialledAgain(t *testing.T) {
	const lanes = 256
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL)
	for round := range 3 {
		release := web.Hold(target.Any)
		wait := channeltest.SendAll(t, f, f.Route(api.Request{Method: "GET", Path: "/x"}), lanes, 1)
		channeltest.Must(web.Await(t.Context(), (round+1)*lanes))
		release()
		wait()
	}
	channeltest.WantEqual(t, "connections", web.Connections(), lanes)
}

func TestTargetThatHangsUpUnannouncedCausesNoUnknown(t *testing.T) {
	var arrivals atomic.Int32
	f := channeltest.New(t, "url: "+channeltest.Serving(t, func(w http.ResponseWriter, r *http.Request) {
		channeltest.Must(io.ReadAll(r.Body))
		arrivals.Add(1)
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	}))
	channeltest.SendAll(t, f, f.Write(), 1, 50)()
	channeltest.WantEqual(t, "arrivals", arrivals.Load(), 50)
}

func TestConnectionClosedWhileIdleIsReplaced(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	f := channeltest.New(t, "url: "+server.URL)
	for range 20 {
		channeltest.WantSent(t, f.Attempt(f.Write()), events.Failed, "404")
		server.CloseClientConnections()
	}
}

func TestCloseLetsCallsInFlightFinish(t *testing.T) {
	web := channeltest.StartHTTP(t)
	f := channeltest.New(t, "url: "+web.URL)
	release := web.Hold(target.Any)
	wait := channeltest.SendAll(t, f, f.Write(), 1, 1)
	channeltest.Must(web.Await(t.Context(), 1))
	f.Close()
	release()
	wait()
	channeltest.WantSent(t, f.Attempt(f.Write()), events.Succeeded, "")
	channeltest.WantEqual(t, "connections", web.Connections(), 2)
}

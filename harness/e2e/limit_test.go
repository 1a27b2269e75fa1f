package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestTheLargestRequestPassesAndALargerOneIsRefused(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		largest := strings.Repeat("x", api.MaxBodyBytes)
		w.refused(w.try(w.request("allow", "doc", largest+"x")), http.StatusRequestEntityTooLarge)
		w.settles(w.submit("allow", "doc", largest).Ref, lanes.Succeeded)
		w.wantJournal("doc", "1 accepted, 1 approved, 1 dispatched, 1 succeeded")
		w.wantArrivals("doc", "1 "+largest)
	})
}

func TestJSONThatIsTooDeepIsRefused(t *testing.T) {
	w := alone(t, setup{})
	nested := func(depth int) *api.Request {
		request := w.request("ask", "doc", "")
		request.JSON = []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		return request
	}
	w.refused(w.try(nested(api.MaxJSONDepth+1)), http.StatusBadRequest, fmt.Sprint(api.MaxJSONDepth))
	w.equal("the first ref", w.submitAs(w.agent(), nested(api.MaxJSONDepth)).Ref, "doc:1")
}

func TestALongResultIsCutAndSaysSo(t *testing.T) {
	onBothChannels(t, setup{yaml: "limits: {result_bytes: 4096}"}, func(w *world) {
		long := bytes.Repeat([]byte("y"), 1<<20)
		w.target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: long, Stdout: long} })
		result := w.settles(w.submit("allow", "doc", "A").Ref, lanes.Succeeded).Result
		w.equal("truncated", result.Truncated, true)
		w.equal("bytes kept", len(api.Bytes(result.Body, nil))+len(api.Bytes(result.Stdout, nil)), 4096)
	})
}

func TestAnEndlessResponseEndsWithItsTimeout(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		chunk := bytes.Repeat([]byte("y"), 8192)
		for tick := time.Tick(time.Millisecond); r.URL.Path == "/stream/doc"; <-tick {
			if _, err := out.Write(chunk); err != nil {
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	w := alone(t, setup{url: server.URL, actions: map[string]string{"stream": "approval: allow, timeout: 2s"}, yaml: "limits: {result_bytes: 4096}"})
	endless := w.submit("stream", "doc", "")
	w.roundTrip()
	result := w.settles(endless.Ref, lanes.Unknown).Result
	w.equal("the result", []any{result.Truncated, len(*result.Body)}, []any{true, 4096})
}

func TestAFloodingAgentMeetsItsLimitAndHarmsNobodyElse(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		limit string
		value int
		lane  func(call int) string
	}{
		{"open_per_lane", 3, func(int) string { return "flood" }},
		{"open_per_agent", 3, func(call int) string { return fmt.Sprint("flood", call%2) }},
		{"new_lanes_per_minute", 3, func(call int) string { return fmt.Sprint("flood", call) }},
	} {
		t.Run(test.limit, func(t *testing.T) {
			w := alone(t, setup{yaml: fmt.Sprintf("limits: {%s: %d}", test.limit, test.value)})
			for call := range test.value {
				w.submit("ask", test.lane(call), "")
			}
			w.refused(w.try(w.request("ask", test.lane(test.value), "")), http.StatusTooManyRequests, test.limit)
			w.settles(w.submitAs(w.Client(rig.AgentB), w.request("allow", "doc", "B")).Ref, lanes.Succeeded)
			w.wantArrivals("doc", "1 B")

			w.reject(ref(test.lane(0), 1), "")
			w.must(w.try(w.request("ask", test.lane(0), "")))
		})
	}
}

func TestOpenBytesAreBoundedForEachAgent(t *testing.T) {
	w := alone(t, setup{yaml: fmt.Sprintf("limits: {open_bytes_per_agent: %d}", 5*api.MaxBodyBytes/2)})
	large := w.request("ask", "doc", strings.Repeat("x", api.MaxBodyBytes))
	w.must(w.try(large))
	w.must(w.try(large))
	w.refused(w.try(large), http.StatusTooManyRequests, "open_bytes_per_agent")
	w.equal("another agent's ref", w.submitAs(w.Client(rig.AgentB), large).Ref, "doc:3")
}

func TestWaitersAreBoundedForEachAgent(t *testing.T) {
	const limit = 2
	w := alone(t, setup{yaml: fmt.Sprintf("limits: {waiters_per_agent: %d}", limit)})
	w.submit("ask", "doc", "A")
	ended := make(chan error)
	for range limit + 1 {
		go func() {
			_, err := w.agent().Ticket(t.Context(), "doc:1", rig.Patience)
			ended <- err
		}()
	}
	w.refused(<-ended, http.StatusTooManyRequests, "waiters_per_agent")
	other, err := w.Client(rig.AgentB).Submit(t.Context(), w.request("allow", "other", "B"), waitLong)
	w.must(err)
	w.equal("another agent's call", other.State, lanes.Succeeded)
	w.approve("doc:1")
	for range limit {
		w.must(<-ended)
	}
}

func TestBusyConnectionsAreBoundedAndIdleOnesKeepNobodyOut(t *testing.T) {
	const limit = 4
	w := alone(t, setup{yaml: fmt.Sprintf("limits: {connections: %d}", limit)})
	for range 50 * limit {
		w.dial()
	}
	busy, hangUp := context.WithCancel(t.Context())
	for range limit {
		_, err := w.reviewer().Watch(busy)
		w.must(err)
	}
	w.refused(w.try(w.request("allow", "doc", "A")), http.StatusTooManyRequests, "limits.connections")
	hangUp()
	w.await("room for a call", func() bool { return w.try(w.request("allow", "doc", "B")) == nil })
	w.arrived(1)
	w.wantArrivals("doc", "1 B")
}

func TestAReaderThatNeverReadsDelaysNoLane(t *testing.T) {
	w := alone(t, setup{})
	feed := w.dial()
	_, err := fmt.Fprintf(feed, "GET /v1/changes HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", feed.RemoteAddr(), w.Token(rig.Reviewer))
	w.must(err)
	status := make([]byte, len("HTTP/1.1 200"))
	_, err = feed.Read(status)
	w.must(err)
	w.equal("the feed's answer", string(status), "HTTP/1.1 200")

	const calls = 12 // their cards are more than the socket's buffers hold
	for range calls {
		w.settles(w.submit("allow", "doc", strings.Repeat("x", api.MaxBodyBytes/2)).Ref, lanes.Succeeded)
	}
	w.equal("arrivals", len(w.target.Tickets("doc")), calls)
	w.must(w.Stop())
}

func (w *world) dial() net.Conn {
	w.t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(w.URL, "http://"))
	w.must(err)
	w.t.Cleanup(func() { _ = connection.Close() })
	return connection
}

package httpapi_test

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestACallerThatDoesNotReadHoldsUpOnlyItself(t *testing.T) {
	const atOnce = 32
	large := strings.Repeat("x", 600<<10) // more than a Unix socket takes unread
	for name, c := range map[string]struct {
		line, body string
	}{
		"a ticket":  {"GET /v1/tickets/note-1:1?wait=1s", ""},
		"the proxy": {"PUT /t/docs/notes/1", ""},
		"a list":    {"GET /v1/tickets", ""},
		"MCP":       {"POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_tickets"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := st.Start(t, "")
			g.Target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: []byte(large)} })
			g.Call(st.AgentA, "PUT /t/docs/notes/1", "")

			var begun atomic.Int32
			answered := make(chan net.Conn, atOnce+4)
			for range cap(answered) {
				conn, err := net.Dial("unix", g.Socket)
				if err != nil {
					t.Fatal(err)
				}
				defer conn.Close()
				fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: inturn\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
					"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", c.line, st.Token(st.AgentA), len(c.body), c.body)
				go func() {
					if _, err := conn.Read(make([]byte, 1)); err == nil {
						begun.Add(1)
						answered <- conn
					}
				}()
			}
			st.Await(t, "the first answers", func() bool { return begun.Load() >= atOnce })
			st.OK[api.Ticket](g, st.AgentB, "POST /v1/tickets?wait=20s", `{"action":"note","params":{"id":"2"}}`)
			if n := begun.Load(); n != atOnce {
				t.Errorf("%d answers are on their way, want %d", n, atOnce)
			}
			for range cap(answered) - atOnce {
				(<-answered).Close()
			}
			st.Await(t, "the rest", func() bool { return int(begun.Load()) == cap(answered) })
		})
	}
}

package natsapi_test

import (
	"bytes"
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestClientsThatDoNotReadAreBoundedTogether(t *testing.T) {
	g := st.Start(t, "")
	g.Target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: bytes.Repeat([]byte("x"), 1<<20)} })
	a := connect(t, g, st.AgentA)
	ask[api.Ticket](a, "inturn.submit", `{"action":"note","params":{"id":"1"},"wait":"20s"}`)

	const request = `{"ref":"note-1:1"}`
	var stuck []net.Conn
	for i := range 24 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.NATS, "nats://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		stuck = append(stuck, conn)
		fmt.Fprintf(conn, "CONNECT {\"user\":%q,\"pass\":%q}\r\nSUB to%d 1\r\n", st.AgentA, st.Token(st.AgentA), i)
		fmt.Fprint(conn, strings.Repeat(fmt.Sprintf("PUB inturn.wait to%d %d\r\n%s\r\n", i, len(request), request), 40))
	}
	st.Await(t, "the agent's answers to be held back", func() bool {
		_, err := a.Request("inturn.wait", []byte(request), time.Second)
		var memory runtime.MemStats
		runtime.GC()
		if runtime.ReadMemStats(&memory); memory.HeapAlloc > 400<<20 {
			t.Fatalf("the heap holds %d MiB", memory.HeapAlloc>>20)
		}
		return err != nil
	})
	ask[api.Ticket](connect(t, g, st.AgentB), "inturn.submit", st.Write)

	for _, conn := range stuck {
		conn.Close()
	}
	ask[api.Status](a, "inturn.status", "")
}

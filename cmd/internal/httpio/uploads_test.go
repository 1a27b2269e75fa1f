package httpio_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestStalledUploadsHoldUpOnlyTheirSender(t *testing.T) {
	g := st.Start(t, "")
	var stalled []net.Conn
	for status := "100"; status != "429"; {
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		stalled = append(stalled, conn)
		fmt.Fprintf(conn, "POST /v1/tickets HTTP/1.1\r\nHost: inturn\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
			st.Token(st.AgentA), api.MaxRequestBytes)
		if _, err := fmt.Fscanf(bufio.NewReader(conn), "HTTP/1.1 %s", &status); err != nil || len(stalled) > 32 {
			t.Fatalf("upload %d got %s, %v", len(stalled), status, err)
		}
	}
	st.OK[api.Ticket](g, st.AgentB, "POST /v1/tickets", st.Write)

	for _, conn := range stalled {
		conn.Close()
	}

	st.Await(t, "the budget to come back", func() bool { return g.Call(st.AgentA, "POST /v1/tickets", st.Write).Status == 200 })
}

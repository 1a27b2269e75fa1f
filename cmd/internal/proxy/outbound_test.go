package proxy_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
)

// tunnelsTo is an outbound proxy that connects to one address, for one login.
func tunnelsTo(address, login string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(login)) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 Connection established\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	}
}

func TestAnOutboundProxyKeepsTheRulesOfEvidence(t *testing.T) {
	g := st.New(t, "")
	outbound := httptest.NewServer(tunnelsTo(strings.TrimPrefix(g.Target.URL, "http://"), "me:the-right-password"))
	defer outbound.Close()
	editConfig(t, g, "docs: {url:", fmt.Sprintf("docs: {proxy: %q, attempts: 1, credential: {proxy: {user: me, password: {env: PROXY_PASSWORD}}}, url:", outbound.URL))
	t.Setenv("PROXY_PASSWORD", "the-wrong-password")
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}
	write := func(note string, want lanes.State, detail string) {
		t.Helper()
		if ticket := ticketOf(g, g.Call(st.AgentA, "PUT /t/docs/notes/"+note, "{}").Header, "0s"); ticket.State != want || !strings.Contains(ticket.Detail, detail) {
			t.Errorf("note %s is %s: %s", note, ticket.State, ticket.Detail)
		}
	}
	write("1", lanes.Failed, "nothing was sent")
	t.Setenv("PROXY_PASSWORD", "the-right-password")
	write("2", lanes.Succeeded, "")
	g.Target.LoseAnswer(target.Any)
	write("3", lanes.Unknown, "sent, but")
	if arrivals := g.Target.Arrivals(); len(arrivals) != 2 || arrivals[0].Header.Get("Proxy-Authorization") != "" {
		t.Errorf("the target got:\n%s", g.Target.Log())
	}
}

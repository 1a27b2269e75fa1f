package proxy_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/harness/target"
)

func TestAddressesKeepThePrefixOfThePublicURL(t *testing.T) {
	const public = "https://gate.example/inturn"
	g := st.Start(t, "public_url: "+public)
	fill := strings.NewReplacer("TARGET", g.Target.URL+"/api", "HOST", strings.TrimPrefix(g.Target.URL, "http:"), "PUBLIC", public+"/t/docs").Replace
	answer := func(name, value string, headers ...string) string {
		g.Target.Handle(func(target.Arrival) target.Answer { return target.Answer{Header: http.Header{name: {fill(value)}}} })
		return g.Call(st.AgentA, "GET /t/docs/files/a?x=/", "", headers...).Header.Get(name)
	}
	for _, c := range []struct{ header, given, want string }{
		{"Location", "/api/documents/9", "/inturn/t/docs/documents/9"},
		{"Location", "HOST/api/documents/9", "PUBLIC/documents/9"},
		{"Location", "https:HOST/api/documents/9", "PUBLIC/documents/9"},
		{"Content-Location", "b", "/inturn/t/docs/files/b"},
		{"Link", `</api/a?page=2>; rel=next; anchor="TARGET/a"`, `</inturn/t/docs/a?page=2>; rel=next; anchor="PUBLIC/a"`},
		{"Operation-Location", "TARGET/jobs/1?a=b,c", "PUBLIC/jobs/1?a=b,c"},
		{"Operation-Location", "/api/jobs/1", "/inturn/t/docs/jobs/1"},
		{"X-Poll", `first=TARGET/1, other="https://cdn.example/api/é"`, `first=PUBLIC/1, other="https://cdn.example/api/é"`},
		{"X-Path", "/api/a", "/api/a"},
		{"X-Amz-Meta-Source", "TARGET/a", "TARGET/a"},
	} {
		if got := answer(c.header, c.given, "X-Forwarded-For: 192.0.2.1"); got != fill(c.want) {
			t.Errorf("%s: %s became %s, want %s", c.header, c.given, got, fill(c.want))
		}
	}

	location := answer("Location", "/api/documents/9")
	for _, root := range []string{public, g.URL} {
		asked, _ := url.Parse(root + "/t/docs/files/a?x=/")
		if got, err := asked.Parse(location); err != nil || got.String() != root+"/t/docs/documents/9" {
			t.Errorf("with no sign of a proxy, %s leads from %s to %s", location, asked, got)
		}
	}
}

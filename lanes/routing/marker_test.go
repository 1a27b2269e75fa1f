package routing_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

func TestWriteWithTheRedactionMarkerAsks(t *testing.T) {
	c := mustParse(t, `
targets: {docs: {url: "http://127.0.0.1:1"}}
actions:
  put:  {target: docs, match: "PUT /{path...}", approval: allow}
  post: {target: docs, match: "POST /{path...}", approval: session}
  get:  {target: docs, match: "GET /{path...}", read: true, approval: allow}
`)
	b64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	requests := []api.Request{
		{Path: "/keys/%5Bredacted%5D"}, {Path: "/x?key=[redacted]"},
		{Path: "/x", Headers: map[string]string{"If-Match": "[redacted]"}},
	}
	for _, body := range []string{
		"key: [redacted]", `{"key":"\u005bredacted\u005D"}`, "key=%5bredacted%5d", "&#91;redacted&#93;", "[\x00r\x00e\x00d\x00a\x00c\x00t\x00e\x00d\x00]\x00",
		b64("[redacted]"), b64("a[redacted]b"), b64("ab[redacted]"), b64(b64("[redacted]")),
	} {
		requests = append(requests, api.Request{Path: "/x", Body: body})
	}
	for _, req := range requests {
		for method, want := range map[string]events.Approval{"PUT": events.Ask, "POST": events.Ask, "GET": events.Allow} {
			req.Target, req.Method = "docs", method
			plan, err := c.Route(&req)
			p := plan.Policy
			if err != nil || p.Approval != want || p.GrantFor != 0 || strings.Contains(p.Warning, "[redacted]") != (want == events.Ask) {
				t.Errorf("%s %s %q: got %s, %q, %v; want %s", method, req.Path, req.Body, p.Approval, p.Warning, err, want)
			}
		}
	}
	plain, _ := c.Route(&api.Request{Target: "docs", Method: "PUT", Path: "/x", Body: `["redacted"] and redacted`})
	if plain.Policy.Approval != events.Allow || plain.Policy.Warning != "" {
		t.Errorf("the bare word gives %s and %q", plain.Policy.Approval, plain.Policy.Warning)
	}
	for _, call := range []events.Call{{Command: "set '[redacted]'"}, {Command: `set \[redacted\]`}, {Command: "cat", Stdin: []byte("[redacted]")}} {
		if !routing.HoldsMarker(&call) {
			t.Errorf("no marker is found in %q with stdin %q", call.Command, call.Stdin)
		}
	}
}

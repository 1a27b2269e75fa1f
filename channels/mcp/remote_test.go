package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
)

// sdkServer has 3 pages of tools. Each answers with its arguments and the request's credentials.
func sdkServer(t *testing.T, versions []string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "real"}, &sdk.ServerOptions{PageSize: 1, SupportedProtocolVersions: versions})
	t.Cleanup(func() {
		for session := range server.Sessions() {
			session.Close()
		}
	})
	schema := jsontext.Value(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	for _, name := range []string{"a", "echo", "roots"} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: schema}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			text := fmt.Sprintf("%s %s %s", r.Params.Arguments, r.Extra.Header.Get("Authorization"), r.Extra.Header.Get("X-Team"))
			if name == "roots" {
				_, err := r.Session.ListRoots(ctx, nil) //nolint:staticcheck // Servers still ask.
				text = fmt.Sprint(err)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
		})
	}
	return server
}

func newRemote(t *testing.T, server *sdk.Server, options *sdk.StreamableHTTPOptions) (f *fixture, connections func() int) {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
	var last atomic.Value
	var count atomic.Int32
	url := channeltest.Serving(t, func(w http.ResponseWriter, r *http.Request) {
		if last.Swap(r.RemoteAddr) != r.RemoteAddr {
			count.Add(1)
		}
		channeltest.WantEqual(t, "the address", r.RequestURI, "/mcp/?project=7")
		handler.ServeHTTP(w, r)
	})
	keys := fmt.Sprintf(`mcp: {url: "%s/mcp/?project=7", headers: {X-Team: blue}}, credential: {bearer: {vault: token}}`, url)
	return newFixture(t, keys, "actions: {look: {target: t, match: a, read: true, approval: allow}}"), func() int { return int(count.Load()) }
}

func TestEachKindOfRemoteServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		versions []string
		options  sdk.StreamableHTTPOptions
	}{
		"sessions and streams": {},
		"plain JSON":           {options: sdk.StreamableHTTPOptions{JSONResponse: true}},
		"an old version":       {versions: []string{"2025-03-26"}},
		"only stateless":       {[]string{"2026-07-28"}, sdk.StreamableHTTPOptions{Stateless: true}},
	} {
		t.Run(name, func(t *testing.T) {
			f, connections := newRemote(t, sdkServer(t, c.versions), &c.options)
			const arguments = `{"region": " é", "n": 9007199254740993}`
			channeltest.WantEqual(t, "the answer", f.text("echo", arguments), arguments+" Bearer [redacted] blue")
			before := connections()
			for range 20 {
				f.text("a", "")
			}
			if made := connections() - before; made == 20 {
				t.Error("no connection was used again")
			}
		})
	}
}

func TestARemoteServersRequestIsRefusedAndItsLostSessionReplaced(t *testing.T) {
	t.Parallel()
	server := sdkServer(t, nil)
	f, _ := newRemote(t, server, nil)
	e := f.call("roots", "")
	channeltest.WantSent(t, e, events.Succeeded, `refused the server's request "roots/list"`)
	wantWords(t, "what the server heard", output(e), "does not pass on")
	for session := range server.Sessions() {
		session.Close()
	}
	f.text("echo", "")
}

func newRecorder(t *testing.T) (*fixture, *target.HTTP) {
	server := channeltest.Must(target.StartMCP("write"))
	t.Cleanup(server.Close)
	return newFixture(t, fmt.Sprintf("mcp: {url: %q}", server.URL)), server
}

func TestARemoteCallIsSentOnceWhateverTheAnswer(t *testing.T) {
	t.Parallel()
	f, server := newRecorder(t)
	for i, c := range []struct {
		answer  target.Answer
		outcome events.Outcome
		detail  string
	}{
		{target.Answer{Lose: true}, events.Unknown, "may still run"},
		{target.Answer{Status: http.StatusUnauthorized, Body: []byte("sign in")}, events.Failed, "401 Unauthorized: sign in"},
		{target.Answer{Status: http.StatusNotFound}, events.Failed, "404"},
		{target.Answer{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"/"}}}, events.Failed, "307"},
		{target.Answer{Status: http.StatusBadGateway}, events.Unknown, "may still run"},
		{target.Answer{Status: http.StatusAccepted}, events.Unknown, "not the MCP answer"},
		{target.Answer{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: []byte("id: 1\ndata:\n\n")}, events.Unknown, "ended the stream"},
		{target.Answer{Body: []byte(`{"resultType":"input_required"}`)}, events.Failed, "more input"},
	} {
		server.Handle(func(target.Arrival) target.Answer { return c.answer })
		e := f.call("write", "")
		channeltest.WantSent(t, e, c.outcome, c.detail)
		channeltest.WantEqual(t, "arrivals, and whether it may be tried again", fmt.Sprint(len(server.Tickets("t")), e.Refused), fmt.Sprint(i+1, false))
	}
	server.Handle(func(target.Arrival) target.Answer {
		return target.Answer{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"7"}}}
	})
	e := f.call("write", "")
	channeltest.WantEqual(t, "after a 429", fmt.Sprint(e.Refused, e.RetryAfter), fmt.Sprint(true, 7*time.Second))
}

func TestARemoteTimeoutWarnsThatTheCallMayStillRun(t *testing.T) {
	t.Parallel()
	f, server := newRecorder(t)
	d := f.route("write", "")
	d.Permit = func() error { return errors.New("the lease ran out") }
	channeltest.WantUnsent(t, f.Attempt(d), "the lease ran out")

	defer server.Hold(target.Any)()
	e := <-f.timeOut(f.route("write", ""), func() { channeltest.Must(server.Await(t.Context(), 1)) })
	channeltest.WantSent(t, e, events.Unknown, "passed before the answer was complete; the call may still run")
	channeltest.WantEqual(t, "arrivals", server.Tickets("t"), []uint64{42})
}

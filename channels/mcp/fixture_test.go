package mcp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/mcptest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	goleak.VerifyTestMain(m)
}

// fixture is a target whose tools are bound as a gateway would bind them.
type fixture struct {
	*channeltest.Fixture
	t        *testing.T
	accepted *events.Tools
}

func newFixture(t *testing.T, keys string, more ...string) *fixture {
	t.Helper()
	f := &fixture{Fixture: channeltest.New(t, keys, more...), t: t}
	var err error
	if f.accepted, err = f.ToolLister("t").ListTools(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func newLocal(t *testing.T, more ...string) (*fixture, *mcptest.Server) {
	t.Helper()
	server := mcptest.New(t)
	return newFixture(t, fmt.Sprintf("mcp: {command: %s, env: {API_KEY: {vault: token}}}", server.Command()), more...), server
}

func (f *fixture) route(tool, arguments string) channels.Dispatch {
	d := f.Route(api.Request{Tool: tool, Arguments: []byte(arguments)})
	d.Policy.ToolDigest = f.accepted.Named(tool).Digest
	return d
}

func (f *fixture) call(tool, arguments string) events.Evidence {
	return f.Attempt(f.route(tool, arguments))
}

// text returns the content of a call that must succeed.
func (f *fixture) text(tool, arguments string) string {
	f.t.Helper()
	e := f.call(tool, arguments)
	channeltest.WantSent(f.t, e, events.Succeeded, "")
	return output(e)
}

// timeOut sends a call, and lets its time run out once it has arrived.
func (f *fixture) timeOut(d channels.Dispatch, arrived func()) <-chan events.Evidence {
	ctx, done := &expiring{f.t.Context(), make(chan struct{})}, make(chan events.Evidence, 1)
	sender := channeltest.Must(f.SenderFor(d.Call))
	go func() { done <- sender.Send(ctx, d) }()
	arrived()
	close(ctx.expired)
	return done
}

func output(e events.Evidence) string {
	if e.Result == nil {
		return ""
	}
	e.Result.Channel = "mcp"
	stdout, _ := describe.Output(describe.ShowResult(e.Result))
	return string(stdout)
}

func replyWith(members string) string { return fmt.Sprintf(`{"with": %q}`, members) }

func wantWords(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s lacks %q: %.500s", what, want, got)
	}
}

// expiring is a context whose deadline passes when the test says so.
type expiring struct {
	context.Context
	expired chan struct{}
}

func (c *expiring) Done() <-chan struct{} { return c.expired }

func (c *expiring) Err() error {
	select {
	case <-c.expired:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

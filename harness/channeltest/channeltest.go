// Package channeltest is for the tests of a channel: it configures one target, routes requests to it
// and sends them, without a gateway.
package channeltest

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// Token is a secret with characters that encodings change.
const Token = "tok-9f2c/Zq+81=Lm&x" //nolint:gosec // made up for tests

// Fixture is a Set whose configuration has one target, named t.
type Fixture struct {
	*channels.Set
	tb     testing.TB
	Config *config.Config
	Vault  sync.Map
}

// New takes the target's keys in YAML's flow style, and further lines of the file. The vault
// starts with an entry named token.
func New(tb testing.TB, targetKeys string, more ...string) *Fixture {
	tb.Helper()
	text := fmt.Sprintf("targets: {t: {%s}}\n%s\n", targetKeys, strings.Join(more, "\n"))
	f := &Fixture{tb: tb, Config: Must(config.Parse(filepath.Join(tb.TempDir(), "inturn.yaml"), []byte(text)))}
	f.Vault.Store("token", Token)
	f.Set = Must(channels.New(f.Config.Channels(), func(name string) ([]byte, error) {
		if value, ok := f.Vault.Load(name); ok {
			return []byte(value.(string)), nil
		}
		return nil, errors.New("the vault lacks " + name)
	}))
	tb.Cleanup(f.Close)
	return f
}

// Route makes ticket 42 of a request to the target.
func (f *Fixture) Route(r api.Request) channels.Dispatch {
	r.Target = "t"
	plan := Must(f.Config.Route(&r))
	return channels.Dispatch{Lane: plan.Lane, Ticket: 42, Attempt: 1, ID: events.ID{15: 7}, Call: &plan.Call, Policy: &plan.Policy}
}

// Write routes a POST.
func (f *Fixture) Write() channels.Dispatch {
	return f.Route(api.Request{Method: "POST", Path: "/write", JSON: []byte(`{"value":"A"}`)})
}

// Command routes an SSH command.
func (f *Fixture) Command(command string) channels.Dispatch {
	return f.Route(api.Request{Command: command})
}

// Attempt sends a call once.
func (f *Fixture) Attempt(d channels.Dispatch) events.Evidence { return f.Send(f.tb.Context(), d) }

// StartHTTP starts a recording target for the length of the test.
func StartHTTP(tb testing.TB) *target.HTTP {
	web := Must(target.StartHTTP())
	tb.Cleanup(web.Close)
	return web
}

// Answering starts a target that always gives one answer.
func Answering(tb testing.TB, answer target.Answer) *target.HTTP {
	web := StartHTTP(tb)
	web.Handle(func(target.Arrival) target.Answer { return answer })
	return web
}

// Serving returns the URL of a server with this handler.
func Serving(tb testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server.URL
}

// WriteFile returns the path of a new file.
func WriteFile(tb testing.TB, content string) string {
	path := filepath.Join(tb.TempDir(), "file")
	Check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Must is for setting a test up, where an error is no finding.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a step without a value.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// WantEqual reports a difference.
func WantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// WantSent stops the test unless the call was sent, with this outcome and these words in its detail.
func WantSent(t *testing.T, e events.Evidence, outcome events.Outcome, detail string) {
	t.Helper()
	if e.Outcome != outcome || e.Unsent || !strings.Contains(e.Detail, detail) {
		t.Fatalf("got %q, unsent=%t, %q; want %q, sent, naming %q", e.Outcome, e.Unsent, e.Detail, outcome, detail)
	}
}

// WantUnsent stops the test unless nothing was sent, for a reason with these words.
func WantUnsent(t *testing.T, e events.Evidence, detail string) {
	t.Helper()
	if e.Outcome != events.Failed || !e.Unsent || !strings.Contains(e.Detail, detail) {
		t.Fatalf("got %q, unsent=%t, %q; want failed, unsent, naming %q", e.Outcome, e.Unsent, e.Detail, detail)
	}
}

// Listen opens a port on loopback that accepts nothing by itself.
func Listen(t *testing.T) net.Listener {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener
}

// SendAll sends d from n goroutines, each times in a row, and returns a function that waits for all.
func SendAll(t *testing.T, f *Fixture, d channels.Dispatch, n, each int) (wait func()) {
	var senders sync.WaitGroup
	for range n {
		senders.Go(func() {
			for range each {
				if e := f.Attempt(d); e.Outcome != events.Succeeded {
					t.Errorf("got %q: %s", e.Outcome, e.Detail)
				}
			}
		})
	}
	return senders.Wait
}

package channels

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const token = "tok-9f2c/Zq+81=Lm&x"

// fixture is a Set whose configuration has one target, named t.
type fixture struct {
	*Set
	tb     testing.TB
	config *config.Config
	vault  sync.Map
}

// newFixture takes the target's keys in YAML's flow style, and further lines of the file. The vault
// starts with an entry named token.
func newFixture(tb testing.TB, targetKeys string, more ...string) *fixture {
	tb.Helper()
	text := fmt.Sprintf("targets: {t: {%s}}\n%s\n", targetKeys, strings.Join(more, "\n"))
	f := &fixture{tb: tb, config: must(config.Parse(filepath.Join(tb.TempDir(), "inturn.yaml"), []byte(text)))}
	f.vault.Store("token", token)
	f.Set = must(New(f.config, func(name string) ([]byte, error) {
		if value, ok := f.vault.Load(name); ok {
			return []byte(value.(string)), nil
		}
		return nil, errors.New("the vault lacks " + name)
	}))
	tb.Cleanup(f.Close)
	return f
}

func (f *fixture) route(r api.Request) Dispatch {
	r.Target = "t"
	plan := must(f.config.Route(&r))
	return Dispatch{Lane: plan.Lane, Ticket: 42, Attempt: 1, ID: events.ID{15: 7}, Call: &plan.Call, Policy: &plan.Policy}
}

func (f *fixture) write() Dispatch {
	return f.route(api.Request{Method: "POST", Path: "/write", JSON: []byte(`{"value":"A"}`)})
}

func (f *fixture) command(command string) Dispatch { return f.route(api.Request{Command: command}) }

func (f *fixture) send(d Dispatch) events.Evidence { return f.Send(f.tb.Context(), d) }

func startHTTP(tb testing.TB) *target.HTTP {
	web := must(target.StartHTTP())
	tb.Cleanup(web.Close)
	return web
}

func answering(tb testing.TB, answer target.Answer) *target.HTTP {
	web := startHTTP(tb)
	web.Handle(func(target.Arrival) target.Answer { return answer })
	return web
}

func serving(tb testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server.URL
}

func writeFile(tb testing.TB, content string) string {
	path := filepath.Join(tb.TempDir(), "file")
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// must and check are for setting a test up, where an error is no finding.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantSent(t *testing.T, e events.Evidence, outcome events.Outcome, detail string) {
	t.Helper()
	if e.Outcome != outcome || e.Unsent || !strings.Contains(e.Detail, detail) {
		t.Fatalf("got %q, unsent=%t, %q; want %q, sent, naming %q", e.Outcome, e.Unsent, e.Detail, outcome, detail)
	}
}

func wantUnsent(t *testing.T, e events.Evidence, detail string) {
	t.Helper()
	if e.Outcome != events.Failed || !e.Unsent || !strings.Contains(e.Detail, detail) {
		t.Fatalf("got %q, unsent=%t, %q; want failed, unsent, naming %q", e.Outcome, e.Unsent, e.Detail, detail)
	}
}

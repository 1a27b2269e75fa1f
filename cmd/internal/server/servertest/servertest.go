// Package servertest runs a whole gateway inside a test, on real listeners and in front of a
// recording target, so that the race detector sees the front ends at work.
package servertest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/server"
	"github.com/inturn-gateway/inturn/harness/target"
)

// The names that have a token.
const (
	AgentA   = "agent-a"
	AgentB   = "agent-b"
	Reviewer = "lead"
)

// Patience bounds a wait for something that is sure to happen.
const Patience = 20 * time.Second

// Token returns the token of a name.
func Token(name string) string { return "token-of-" + name + "-0123456789abcdefghij" }

const targetsAndActions = `
targets:
  docs: {url: %q}
actions:
  write: {target: docs, match: POST /write, lane: release}
  note: {target: docs, match: "PUT /notes/{id}", lane: "note-{id}", approval: allow}
  read: {target: docs, match: "GET /files/{path...}", read: true, approval: allow}
`

// Gateway is a folder, and the server that runs in it between Start and Stop.
type Gateway struct {
	server.Addresses
	Dir    string
	Target *target.HTTP // "docs", under the base path /api

	t      *testing.T
	log    logBuffer
	reload chan os.Signal
	stop   func() error
}

// New writes a configuration that has settings, which is YAML, and starts nothing.
func New(t *testing.T, settings string) *Gateway {
	t.Helper()
	docs, err := target.StartHTTP()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "inturn") //nolint:usetesting // t.TempDir can be too long for a Unix socket
	if err != nil {
		t.Fatal(err)
	}
	g := &Gateway{Dir: dir, Target: docs, t: t, reload: make(chan os.Signal), stop: func() error { return nil }}
	t.Cleanup(func() {
		docs.Close()
		if err := g.Stop(); err != nil {
			t.Errorf("stopping: %v", err)
		}
		if t.Failed() {
			t.Logf("the gateway's log:\n%s", g.Log())
		}
		os.RemoveAll(dir)
	})
	g.Configure(settings)
	return g
}

// Start is New, and then a start that has to succeed.
func Start(t *testing.T, settings string) *Gateway {
	t.Helper()
	g := New(t, settings)
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}
	return g
}

// Path returns the path of a file in the gateway's folder.
func (g *Gateway) Path(name string) string { return filepath.Join(g.Dir, name) }

// Configure writes the configuration anew. Unless settings says otherwise, ports are free ones.
func (g *Gateway) Configure(settings string) {
	g.t.Helper()
	for _, setting := range []string{"listen: 127.0.0.1:0", "nats_listen: 127.0.0.1:0", "data: ./data"} {
		if name, _, _ := strings.Cut(setting, " "); !strings.Contains("\n"+settings, "\n"+name) {
			settings += "\n" + setting
		}
	}
	token := func(name string) string {
		return fmt.Sprintf("  %s: {token: {sha256: \"%x\"}}\n", name, sha256.Sum256([]byte(Token(name))))
	}
	settings += "\nagents:\n" + token(AgentA) + token(AgentB) + "reviewers:\n" + token(Reviewer)
	settings += fmt.Sprintf(targetsAndActions, g.Target.URL+"/api")
	if err := os.WriteFile(g.Path("inturn.yaml"), []byte(settings), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// Start returns once calls are accepted, or with the reason why they will not be.
func (g *Gateway) Start() error {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan server.Addresses, 1), make(chan error, 1)
	go func() {
		ended <- server.Run(ctx, server.Options{
			ConfigPath: g.Path("inturn.yaml"), Version: "v1.2.3", Reload: g.reload,
			Logger: slog.New(slog.NewTextHandler(&g.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
			Ready:  func(addresses server.Addresses) { ready <- addresses },
		})
	}()
	select {
	case g.Addresses = <-ready:
		g.stop = sync.OnceValue(func() error { cancel(); return <-ended })
		return nil
	case err := <-ended:
		cancel()
		return err
	}
}

// Stop does what SIGTERM does, and waits for the end.
func (g *Gateway) Stop() error { return g.stop() }

// Reload does what SIGHUP does, and waits for the verdict in the log.
func (g *Gateway) Reload() {
	g.t.Helper()
	verdicts := func() int { return strings.Count(g.Log(), "reloaded") + strings.Count(g.Log(), "reload refused") }
	before := verdicts()
	g.reload <- syscall.SIGHUP
	Await(g.t, "the reload", func() bool { return verdicts() > before })
}

// Log returns what has been logged so far.
func (g *Gateway) Log() string { return g.log.String() }

// Await polls until done reports true.
func Await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

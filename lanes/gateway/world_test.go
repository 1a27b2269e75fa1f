package gateway_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Each token is its owner's name.
var baseConfig = fmt.Sprintf(`
agents:
  agent-a: {token: {sha256: %q}}
  agent-b: {token: {sha256: %q}}
reviewers:
  lead: {token: {sha256: %q}}
targets:
  docs: {url: "http://127.0.0.1:1"}
actions:
  ask:   {target: docs, match: "POST /ask/{id}", lane: "doc-{id}"}
  allow: {target: docs, match: "POST /allow/{id}", lane: "doc-{id}", approval: allow, attempts: 2, retry_window: 2h}
  again: {target: docs, match: "POST /again/{id}", lane: "doc-{id}", approval: allow, attempts: 2, retry_window: 2h, idempotency_header: Idempotency-Key}
  grant: {target: docs, match: "POST /grant/{id}", lane: "doc-{id}", approval: session}
`, hashOf("agent-a"), hashOf("agent-b"), hashOf("lead"))

func hashOf(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// world is a gateway with a simulated store, clock and targets, inside a synctest bubble.
type world struct {
	*testing.T
	*gateway.Gateway
	log     *memoryLog
	targets *heldTargets
	clock   atomic.Int64 // it stands still until a test moves it
	options gateway.Options

	processGone atomic.Bool

	a, b, lead gateway.Caller
}

func inWorld(t *testing.T, yaml string, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			T: t, log: &memoryLog{lanes: map[string][]events.Record{}},
			targets: &heldTargets{arrivals: map[string][]arrival{}, answers: map[string]chan events.Evidence{}},
		}
		w.clock.Store(int64(500_000 * time.Hour))
		w.options = gateway.Options{
			Store: w.log, Keys: events.NewKeys(), Config: w.parse(yaml), IndexPath: filepath.Join(t.TempDir(), "index"), Now: w.now,
			MarkPath: filepath.Join(t.TempDir(), "inturn.mark"),
			Alive:    func(events.Process) bool { return !w.processGone.Load() },
			Connect:  func(*config.Config, config.Vault) (gateway.Channels, error) { return w.targets, nil },
		}
		w.start()
		defer func() { _ = w.Close() }()
		test(w)
	})
}

func (w *world) parse(yaml string) *config.Config {
	return ok(config.Parse(filepath.Join(w.TempDir(), "inturn.yaml"), []byte(yaml)))
}

func (w *world) now() time.Time { return time.Unix(0, w.clock.Load()) }

func (w *world) start() {
	w.Gateway = ok(gateway.Start(w.Context(), w.options))
	w.a, _ = w.Authenticate("agent-a")
	w.b, _ = w.Authenticate("agent-b")
	w.lead = ok(w.Authenticate("lead"))
	synctest.Wait()
}

// crash ends the gateway as a kill would: the log and the index stay as they were at that moment.
func (w *world) crash(keepIndex bool) {
	w.log.setDead(true)
	synctest.Wait()
	next := filepath.Join(w.TempDir(), "index")
	if keepIndex {
		w.check(os.CopyFS(next, os.DirFS(w.options.IndexPath)))
	}
	_ = w.Close()
	w.log.setDead(false)
	w.options.IndexPath = next
}

// jump moves the wall clock and lets every timer notice.
func (w *world) jump(d time.Duration) {
	w.clock.Add(int64(d))
	w.pass(31 * time.Second)
}

// pass lets the bubble's simulated time go by. It takes no real time.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func post(path string) *api.Request { return &api.Request{Target: "docs", Method: "POST", Path: path} }

func (w *world) submit(who gateway.Caller, req *api.Request) (api.Ticket, error) {
	defer synctest.Wait()
	return w.Submit(w.Context(), who, req, gateway.SubmitOptions{})
}

// finish answers the call that is in flight in doc-1.
func (w *world) finish(outcome events.Outcome) {
	w.targets.answer("doc-1", events.Evidence{Outcome: outcome})
	synctest.Wait()
}

func (w *world) ticket(ref string) api.Ticket {
	synctest.Wait()
	return ok(w.Ticket(w.Context(), w.lead, ref, 0))
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// ok is for steps that a test does not expect to fail.
func ok[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func status[T any](_ T, err error) int {
	if err == nil {
		return 200
	}
	return api.AsProblem(err).Status
}

package bench

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// A call names its action and its lane. The actions are allow and ask.
const configuration = `
targets:
  http: {url: %q}
  ssh: {ssh: bench@%s, ssh_config: none, known_hosts: ./known_hosts, credential: {ssh_key: {file: ./id_ed25519}}}
actions:
  http-allow: {target: http, match: "POST /allow/{lane}/{n}", lane: "{lane}", approval: allow}
  http-ask: {target: http, match: "POST /ask/{lane}/{n}", lane: "{lane}"}
  ssh-allow: {target: ssh, match: "allow {lane} {n}", lane: "{lane}", approval: allow}
  ssh-ask: {target: ssh, match: "ask {lane} {n}", lane: "{lane}"}
limits: {new_lanes_per_minute: 100000000, open_per_lane: 10000000, open_per_agent: 10000000, open_bytes_per_agent: 8192MiB,
  waiters: 1000000, waiters_per_agent: 1000000, connections: 1000000}
`

const (
	allow, ask = "allow", "ask"
	usualBytes = 200
)

// load is a kind of call: its channel, which is also its target's name, and its body or stdin.
type load struct{ channel, body string }

var usual = load{"http", text(usualBytes)}

// text has quotes and line ends, as a document has, so that JSON must escape some of it.
func text(size int) string {
	const line = "The release \"tern\" goes to the second region after the checks have passed.\n"
	return strings.Repeat(line, size/len(line)+1)[:size]
}

// calls numbers the requests, because some front ends give a repeated one its earlier ticket.
var calls atomic.Uint64

func (l load) request(action, lane string) *api.Request {
	if l.channel == "ssh" {
		return &api.Request{Target: "ssh", Command: fmt.Sprint(action, " ", lane, " ", calls.Add(1)), Stdin: l.body}
	}
	return &api.Request{Target: "http", Method: http.MethodPost, Path: fmt.Sprintf("/%s/%s/%d", action, lane, calls.Add(1)), Body: l.body}
}

// world is a gateway with a target on each channel. The targets answer at once.
type world struct {
	*rig.Gateway
	ctx context.Context
}

// newWorld writes a gateway's files in dir and does not start it.
func newWorld(b *testing.B, dir string) world {
	web, err := target.StartHTTP()
	check(b, err)
	b.Cleanup(web.Close)
	shell, err := target.StartSSH()
	check(b, err)
	b.Cleanup(shell.Close)
	_, _, err = shell.WriteFiles(dir)
	check(b, err)
	gw, err := rig.New(rig.Options{Binary: rigtest.Binary(b), Dir: dir, Config: fmt.Sprintf(configuration, web.URL, shell.Addr)})
	check(b, err)
	return world{gw, b.Context()}
}

// start runs the gateway until the benchmark ends.
func (w world) start(b *testing.B) world {
	check(b, w.Start(w.ctx))
	b.Cleanup(func() {
		if err := w.Stop(); err != nil {
			b.Error(err)
		}
	})
	return w
}

func startWorld(b *testing.B) world { return newWorld(b, rigtest.ShortTempDir(b)).start(b) }

func (w world) agent() *client.Client    { return w.Client(rig.AgentA) }
func (w world) reviewer() *client.Client { return w.Client(rig.Reviewer) }

// call makes a call that needs no approval, and waits for its end.
func (w world) call(l load, lane string) error {
	return succeeded(w.agent().Submit(w.ctx, l.request(allow, lane), client.SubmitOptions{Wait: time.Minute}))
}

// open leaves a pending ticket.
func (w world) open(l load, lane string) (api.Ticket, error) {
	return w.agent().Submit(w.ctx, l.request(ask, lane), client.SubmitOptions{})
}

func succeeded(t api.Ticket, err error) error {
	if err == nil && (t.State != lanes.Succeeded || t.Joined) {
		return fmt.Errorf("%s is not a new ticket that has succeeded: %s", t.Ref, t.Note)
	}
	return err
}

func wantCount(what string, got, want int, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("got %d %s, want %d", got, what, want)
	}
	return err
}

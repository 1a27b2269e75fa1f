package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
)

func withDeploys(timeout string) setup {
	return setup{actions: map[string]string{"deploy": `approval: allow, until: {get: "{header.Location}", field: status, ` +
		`succeeded: [done], failed: [error], every: 100ms, timeout: ` + timeout + `}`}}
}

// deployer answers 202 and works on a job until the test ends it. It keeps its own log.
type deployer struct {
	mu     sync.Mutex
	status map[string]string // by job
	polls  int
	log    []string
}

func (w *world) deployer() *deployer {
	d := &deployer{status: map[string]string{}}
	w.target.Handle(d.answer)
	return d
}

func (d *deployer) answer(a target.Arrival) target.Answer {
	d.mu.Lock()
	defer d.mu.Unlock()
	if job, poll := strings.CutPrefix(a.Path, "/jobs/"); poll {
		d.polls++
		return target.Answer{Body: fmt.Appendf(nil, `{"status":%q}`, d.status[job])}
	}
	job := payload(a)
	d.status[job], d.log = "running", append(d.log, job+" started")
	return target.Answer{Status: http.StatusAccepted, Header: http.Header{"Location": {"/jobs/" + job}}}
}

func (d *deployer) end(job, status string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.status[job], d.log = status, append(d.log, job+" "+status)
}

func (d *deployer) seen() (polls int, log []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.polls, slices.Clone(d.log)
}

func (w *world) awaitPolls(d *deployer) {
	w.t.Helper()
	before, _ := d.seen()
	w.await("two more polls", func() bool { polls, _ := d.seen(); return polls >= before+2 })
}

func (w *world) wantDeploys(d *deployer, story string, log ...string) {
	w.t.Helper()
	told := slices.DeleteFunc(w.story("api"), func(line string) bool { return strings.HasSuffix(line, "polled") })
	w.equal("the journal", strings.Join(told, ", "), story)
	_, seen := d.seen()
	w.equal("the target's log", seen, log)
}

const twoDeploysStory = "1 accepted, 1 approved, 1 dispatched, 2 accepted, 2 approved (waiting for 1), "

func (w *world) twoDeploys() *deployer {
	w.t.Helper()
	d := w.deployer()
	w.submit("deploy", "api", "v1")
	w.arrived(1)
	w.submit("deploy", "api", "v2")
	return d
}

func TestDeploysAnswered202NeverOverlapEvenAcrossRestarts(t *testing.T) {
	w := alone(t, withDeploys("10m"))
	d := w.twoDeploys()
	w.awaitPolls(d)
	w.equal("the status on the card", w.ticket("api:1").Poll.Status, "running")
	w.restart()
	w.awaitPolls(d)
	w.crash()
	w.awaitPolls(d)
	w.wantCards("api", "1 dispatched", "2 approved (waiting for 1)")

	d.end("v1", "done")
	w.settles("api:1", lanes.Succeeded)
	w.awaitPolls(d)
	d.end("v2", "error")
	w.settles("api:2", lanes.Failed)
	w.wantDeploys(d, twoDeploysStory+"1 succeeded, 2 dispatched, 2 failed", "v1 started", "v1 done", "v2 started", "v2 error")
}

func TestADeployThatNeverEndsIsUnknown(t *testing.T) {
	w := alone(t, withDeploys("1s"))
	d := w.deployer()
	w.settles(w.submit("deploy", "api", "v1").Ref, lanes.Unknown)
	w.submit("deploy", "api", "v2")
	w.wantDeploys(d, "1 accepted, 1 approved, 1 dispatched, 1 unknown, 2 accepted, 2 approved (waiting for 1)", "v1 started")
}

package e2e

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// runUntilFinished starts a command that writes these outputs, and ends with "done" once finish is called.
func (w *world) runUntilFinished(action, stdout, stderr string) (ref string, finish func()) {
	finished := make(chan struct{})
	finish = sync.OnceFunc(func() { close(finished) })
	w.t.Cleanup(finish)
	w.target.Handle(func(target.Arrival) target.Answer {
		return target.Answer{Stdout: []byte(stdout), Stderr: []byte(stderr), Then: func() []byte {
			<-finished
			return []byte("done\n")
		}}
	})
	return w.submit(action, "doc", "input").Ref, finish
}

func (w *world) awaitOutput(ref string, enough func(*api.Result) bool) (output *api.Result) {
	w.t.Helper()
	w.await("the output so far", func() bool {
		ticket, err := w.agent().TicketWithOutput(w.t.Context(), ref, 0)
		w.must(err)
		output = ticket.Output
		return output != nil && enough(output)
	})
	return output
}

func TestACommandsOutputCanBeReadWhileItRuns(t *testing.T) {
	w := alone(t, setup{ssh: true})
	ref, finish := w.runUntilFinished("allow", "step 1\n"+string(w.sshd.ClientKey)+"\nstep 2 ", "slow\n")
	output := w.awaitOutput(ref, func(r *api.Result) bool { return *r.Stdout != "" && *r.Stderr != "" })
	keyLine := string(bytes.Split(w.sshd.ClientKey, []byte("\n"))[2])
	w.equal("stderr, redacted, truncated, the key, the unfinished line",
		[]any{*output.Stderr, output.Redacted, output.Truncated, strings.Contains(*output.Stdout, keyLine), strings.Contains(*output.Stdout, "step 2")},
		[]any{"slow\n", true, false, false, false})
	w.equal("output that nobody asked for", w.ticket(ref).Output == nil, true)
	_, err := w.Client(rig.AgentB).TicketWithOutput(t.Context(), ref, 0)
	w.refused(err, http.StatusNotFound)
	w.mentions("the card", w.cli(rig.Reviewer, "show", ref).Stdout(), "step 1", "slow")

	tail := w.spawn(rig.AgentA, "tail", ref)
	w.await("tail to print", func() bool { return tail.Stdout() == *output.Stdout })
	finish()
	w.exits(tail, 0)
	w.equal("all that tail printed", tail.Stdout(), *w.settles(ref, lanes.Succeeded).Result.Stdout)
}

func TestOutputSoFarIsBounded(t *testing.T) {
	w := alone(t, setup{ssh: true, yaml: "limits: {result_bytes: 4096}"})
	ref, _ := w.runUntilFinished("allow", strings.Repeat("a line\n", 100_000), "")
	output := w.awaitOutput(ref, func(r *api.Result) bool { return r.Truncated })
	w.equal("its size", len(*output.Stdout), 4096)
}

func TestOutputSoFarIsOnlyForThoseWhoMayReadTheTicket(t *testing.T) {
	w := alone(t, setup{ssh: true, actions: map[string]string{"ask": "reviewers: [owner]"}, options: rig.Options{Reviewers: []string{"owner", rig.Reviewer}}})
	other, err := w.reviewer().CreateToken(t.Context(), api.NewToken{Name: "other", Role: "reviewer"})
	w.must(err)
	ref, _ := w.runUntilFinished("ask", "private\n", "")
	_, err = w.Client("owner").Approve(t.Context(), ref, api.Decision{})
	w.must(err)
	w.awaitOutput(ref, func(r *api.Result) bool { return *r.Stdout != "" })
	outline, err := w.clientOf(other.Token, "").TicketWithOutput(t.Context(), ref, 0)
	w.must(err)
	w.equal("what another reviewer sees", []any{outline.State, outline.Output == nil}, []any{lanes.Dispatched, true})
}

package auditor_test

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/audit"
)

const actions = `
actions:
  ask: {target: docs, match: "POST /ask/{lane}", lane: "{lane}"}
  allow: {target: docs, match: "POST /allow/{lane}", lane: "{lane}", approval: allow}
  grant: {target: docs, match: "POST /grant/{lane}", lane: "{lane}", approval: session}
  look: {target: docs, match: "GET /look/{lane}", read: true, approval: allow}
`

// site is the built binary at work, with a recording target. Commands run in its folder.
type site struct {
	*rig.Gateway
	t      *testing.T
	target *target.HTTP
}

func newSite(t *testing.T) *site {
	t.Parallel()
	docs := must(target.StartHTTP())
	t.Cleanup(docs.Close)
	config := "targets: {docs: {url: \"" + docs.URL + "\"}}" + actions
	return &site{rigtest.Start(t, rig.Options{Config: config}), t, docs}
}

func (s *site) reviewer() *client.Client { return s.Client(rig.Reviewer) }

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) start() { s.t.Helper(); s.check(s.Start(s.t.Context())) }
func (s *site) stop()  { s.t.Helper(); s.check(s.Stop()) }

func request(action, lane string) *api.Request {
	return &api.Request{Action: action, Params: map[string]string{"lane": lane}, Reason: "a sealed reason"}
}

// ask returns the ref of a new pending ticket.
func (s *site) ask(lane string) string {
	s.t.Helper()
	ticket, err := s.Client(rig.AgentA).Submit(s.t.Context(), request("ask", lane), client.SubmitOptions{})
	s.check(err)
	return ticket.Ref
}

// send returns the ref of a new ticket, once that has succeeded.
func (s *site) send(lane string) string {
	s.t.Helper()
	ticket, err := s.Client(rig.AgentA).Submit(s.t.Context(), request("allow", lane), client.SubmitOptions{Wait: rig.Patience})
	s.check(err)
	same(s.t, "state of "+ticket.Ref, ticket.State, lanes.Succeeded)
	return ticket.Ref
}

func (s *site) state(ref string) api.State {
	s.t.Helper()
	ticket, err := s.reviewer().Ticket(s.t.Context(), ref, 0)
	s.check(err)
	return ticket.State
}

// inturn runs a command as the reviewer and returns its output, or its errors if it has none.
func (s *site) inturn(status int, args ...string) string {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.Command(s.t.Context(), rig.Reviewer, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("inturn %s: got %v, want status %d\n%.2000s%s", strings.Join(args, " "), err, status, &stdout, &stderr)
	}
	if stdout.Len() == 0 {
		return stderr.String()
	}
	return stdout.String()
}

func (s *site) verify(status int, args ...string) audit.Verdict {
	s.t.Helper()
	return parse[audit.Verdict](s.inturn(status, append([]string{"audit", "verify", "--json"}, args...)...))
}

func (s *site) write(name, content string) {
	s.t.Helper()
	s.check(os.WriteFile(s.Path(name), []byte(content), 0o600))
}

func (s *site) read(name string) string { return string(must(os.ReadFile(s.Path(name)))) }

func (s *site) copyFolder(from, to string) { s.putFolder(os.DirFS(s.Path(from)), to) }

func (s *site) putFolder(files fs.FS, to string) {
	s.t.Helper()
	s.check(os.RemoveAll(s.Path(to)))
	s.check(os.CopyFS(s.Path(to), files))
}

func parse[T any](text string) (v T) {
	err := json.Unmarshal([]byte(text), &v)
	return must(v, err)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func says(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func topics(claims []audit.Claim) (names []string) {
	for _, claim := range claims {
		names = append(names, claim.Topic)
	}
	return names
}

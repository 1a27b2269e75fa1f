package drill_test

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/harness/drill"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
)

const casesPerAction = 9

// inturn runs the binary in dir, and wants an exit status and an empty temporary folder afterwards.
func inturn(t *testing.T, dir string, status int, args ...string) *rig.Process {
	t.Helper()
	temp := rigtest.ShortTempDir(t)
	cmd := exec.CommandContext(t.Context(), rigtest.Binary(t), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+temp, "HOME="+dir)
	process, err := rig.StartProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	if got := process.Wait(); got != status {
		t.Fatalf("inturn %q: exit status %d, want %d\n%s%s", args, got, status, process.Stdout(), process.Stderr())
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v %v", left, err)
	}
	return process
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

type junit struct {
	Tests    int      `xml:"tests,attr"`
	Failures int      `xml:"failures,attr"`
	Messages []string `xml:"testsuite>testcase>failure"`
}

func readJUnit(t *testing.T, out string) (report junit) {
	t.Helper()
	if err := xml.Unmarshal([]byte(read(t, filepath.Join(out, drill.JUnitFile))), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTheSamplesPassAndLeaveTheirRecords(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	table := strings.Join(strings.Fields(inturn(t, out, 0, "drill", "--out", ".").Stdout()), " ")
	for _, action := range []string{"restart ssh", "write-release http"} {
		for name, order := range map[string]string{
			"overlap-a-first": "1 2", "overlap-b-first": "1 2", "overlap-at-once": "1 2", "overlap-jitter": "1 2", "reversed-approval": "1 2",
			"first-rejected": "2", "first-expired": "2", "second-cancelled": "1", "lost-answer": "1 2",
		} {
			if row := fmt.Sprintf("%s %s %s %[3]s pass", action, name, order); !strings.Contains(table, row) {
				t.Errorf("the table lacks %q: %s", row, table)
			}
		}
	}
	if diff := cmp.Diff(junit{Tests: 2 * casesPerAction}, readJUnit(t, out)); diff != "" {
		t.Errorf("junit.xml (-want +got):\n%s", diff)
	}
	if got := strings.Count(read(t, filepath.Join(out, drill.HTMLFile)), `class="timeline"`); got != 2*casesPerAction {
		t.Errorf("the page has %d timelines", got)
	}
	for file, want := range map[string]string{
		"tickets.jsonl":    `"exit_status":4,"ticket":{"ref":"release-prod:1"`,
		"cards.jsonl":      `"waiting_for":1`,
		"dispatches.jsonl": `"ticket":2,"event":"dispatched"`,
		"arrival.log":      `ticket=2 lane=release-prod attempt=1 method=POST path=/write body="{\"variables\":{\"sent_by\":\"agent-b\"},\"ticket\":2}"`,
		"journal.jsonl":    `"ticket":1,"event":"rejected"`,
	} {
		if got := read(t, filepath.Join(out, "write-release", "first-rejected", file)); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s:\n%s", file, want, got)
		}
	}
}

const everyKind = `
agents: {agent-a: {token: {env: NOT_SET}}}
reviewers: {lead: {token: {env: NOT_SET}}, security: {token: {env: NOT_SET}}, duty: {token: {env: NOT_SET}}}
notices: [{slack: {file: ./secret}}]
targets:
  api: {url: "$URL/base", credential: {bearer: {file: ./secret}}, headers: {X-Pasted: "$SECRET"}, unmatched: deny, timeout: 1ms}
  host: {ssh: "deploy@$ADDR", known_hosts: ./known_hosts, credential: {ssh_key: {file: ./id_ed25519}}}
actions:
  refund: {target: api, match: POST /refunds, lane: "customer-{form.customer}", idempotency_header: Idempotency-Key, attempts: 2, quorum: 2}
  deploy:
    {target: api, match: "/services/{name}/{rest...}", lane: "{name}-{query.env}-{json.meta.zone}", approval: allow,
     until: {get: "/jobs/{json.id}", field: state, succeeded: [ok], every: 1h}}
  mutate: {target: api, match: POST /graphql, graphql: mutation, approval: session, ticket_field: a.b}
  tool: {target: host, match: "tool 'a b' {unit} {args...}", lane: "{unit}", quorum: 2, reviewers: [security, duty, lead], stale_after: 1ms}
  search: {target: api, match: POST /graphql, graphql: query, read: true, approval: allow}
  drop: {target: api, match: DELETE /all, approval: deny}
`

func TestEveryKindOfActionPassesAndNothingRealIsTouched(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t-of-the-real-target"
	dir := t.TempDir()
	api, httpErr := target.StartHTTP()
	host, sshErr := target.StartSSH()
	if httpErr != nil || sshErr != nil {
		t.Fatal(httpErr, sshErr)
	}
	defer api.Close()
	defer host.Close()
	if _, _, err := host.WriteFiles(dir); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "secret"), api.URL+"/"+secret)
	write(t, filepath.Join(dir, "inturn.yaml"), strings.NewReplacer("$URL", api.URL, "$ADDR", host.Addr, "$SECRET", secret).Replace(everyKind))

	var report drill.Report
	if err := json.Unmarshal([]byte(inturn(t, dir, 0, "drill", "--json", "--config", "inturn.yaml", "--out", "out").Stdout()), &report); err != nil {
		t.Fatal(err)
	}
	lost := map[string][]uint64{}
	for _, c := range report.Cases {
		if c.Name == "lost-answer" {
			lost[c.Action] = c.Arrived
		}
	}
	if diff := cmp.Diff(map[string][]uint64{"refund": {1, 1, 2}, "deploy": {1, 2}, "mutate": {1, 2}, "tool": {1, 2}}, lost); diff != "" {
		t.Errorf("arrivals when an answer is lost (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]drill.Skipped{{Action: "drop", Why: "it is denied"}, {Action: "search", Why: "it only reads"}}, report.Skipped); diff != "" {
		t.Errorf("skipped (-want +got):\n%s", diff)
	}
	if n := api.Connections() + host.Connections(); n != 0 {
		t.Errorf("the real targets took %d connections", n)
	}
	err := filepath.WalkDir(filepath.Join(dir, "out"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(read(t, path), secret) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if made, _ := filepath.Glob(filepath.Join(dir, "*")); err != nil || len(made) != 5 {
		t.Errorf("want only out beside the four files, found %q, %v", made, err)
	}
}

func TestBadInputIsRefusedBeforeAnyCase(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "reads.yaml"), `{targets: {docs: {url: "https://docs.example"}}, actions: {get: {target: docs, match: GET /x, read: true}}}`)
	write(t, filepath.Join(dir, "typo.yaml"), "targets: {}\nactons: {}\n")
	for args, want := range map[string]string{
		"":                               `"out" not set`,
		"--out out --rounds 0":           "from 1 to 1000",
		"--out out --config absent.yaml": "absent.yaml",
		"--out out --config typo.yaml":   "typo.yaml:2",
		"--out out --config reads.yaml":  "no action that can write",
	} {
		if said := inturn(t, dir, 2, strings.Fields("drill "+args)...).Stderr(); !strings.Contains(said, want) {
			t.Errorf("drill %s said %q, want %q", args, said, want)
		}
	}
}

func TestAnMCPActionPassesWithoutItsServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const config = `
targets: {files: {mcp: {command: [touch, started]}}}
actions: {write: {target: files, match: "write_*", lane: "file-{args.path}"}}`
	if err := os.WriteFile(filepath.Join(dir, "inturn.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	inturn(t, dir, 0, "drill", "--config", "inturn.yaml", "--out", "out")
	if _, err := os.Stat(filepath.Join(dir, "started")); err == nil {
		t.Error("the drill started the real server")
	}
}

func TestTheReadyConfigurationsPass(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	inturn(t, dir, 0, "init", "--for", "github,stripe,kubernetes,postgres,ssh", "--ssh", "deploy@host.example")
	inturn(t, dir, 0, "drill", "--config", "inturn.yaml", "--out", "out")
}

func TestAnActionWithAPreviewAndACheckGetsTheirCases(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "inturn.yaml"), `
targets: {docs: {url: "http://127.0.0.1:1"}}
actions: {edit: {target: docs, match: PUT /doc, preview: {get: /doc}, check: {get: /doc, applied: answer.json.done}}}
`)
	inturn(t, dir, 0, "drill", "--config", "inturn.yaml", "--out", "out")
	for name, want := range map[string]string{"stale-approval": `"event":"reopened"`, "lost-answer-checked": `"via":"check"`} {
		if journal := read(t, filepath.Join(dir, "out", "edit", name, "journal.jsonl")); !strings.Contains(journal, want) {
			t.Errorf("the journal of %s lacks %s:\n%s", name, want, journal)
		}
	}
}

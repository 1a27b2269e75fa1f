package setup

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	standin "github.com/inturn-gateway/inturn/harness/target"
)

// The path that the documentation promises, on the built binary: init, serve, ask, approve.
func TestFourCommandsToAnApprovedCall(t *testing.T) {
	binary, dir := rigtest.Binary(t), rigtest.ShortTempDir(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	start := func(env []string, args ...string) *rig.Process {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir}, env...)
		process, err := rig.StartProcess(cmd)
		must(err)
		t.Cleanup(process.Kill)
		return process
	}
	finish := func(process *rig.Process) string {
		t.Helper()
		if status := process.Wait(); status != 0 {
			t.Fatalf("exit status %d:\n%s%s", status, process.Stdout(), process.Stderr())
		}
		return process.Stdout()
	}
	await := func(output func() string, words string) {
		t.Helper()
		must(rig.Await(t.Context(), words, func() (bool, error) { return strings.Contains(output(), words), nil }))
	}

	web, err := standin.StartHTTP()
	must(err)
	defer web.Close()
	host, err := standin.StartSSH()
	must(err)
	defer host.Close()
	key, knownHosts, err := host.WriteFiles(dir)
	must(err)

	var made Result
	must(json.Unmarshal([]byte(finish(start(nil, "init", "--json", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0",
		"--url", web.URL, "--token-env", "API_TOKEN", "--ssh", "deploy@"+host.Addr, "--ssh-key", key, "--known-hosts", knownHosts))), &made))
	secret := []string{"API_TOKEN=hunter2-hunter2"}
	finish(start(secret, "doctor"))
	if got := finish(start(nil, "explain", "ssh", "host", "--", "hostname")); !strings.Contains(got, "lane         host\n") {
		t.Errorf("explain said:\n%s", got)
	}

	serve := start(secret, "serve", "--json")
	await(serve.Stdout, "\n")
	var gateway rig.Addresses
	must(json.Unmarshal([]byte(serve.Stdout()), &gateway))
	as := func(who Identity) []string { return []string{"INTURN_URL=" + gateway.URL, "INTURN_TOKEN=" + who.Token} }
	for ref, call := range map[string][]string{"api:1": {"http", "api", "POST", "/notes"}, "host:1": {"ssh", "host", "--", "hostname"}} {
		agent := start(as(made.Agent), call...)
		await(agent.Stderr, ref)
		finish(start(as(made.Reviewer), "approve", ref))
		finish(agent)
	}
	if got := web.Arrivals(); len(got) != 1 || got[0].Header.Get("Authorization") != "Bearer hunter2-hunter2" {
		t.Errorf("the API received:\n%s", web.Log())
	}
	if got := host.Arrivals(); len(got) != 1 || got[0].Command != "hostname" {
		t.Errorf("the host received:\n%s", host.Log())
	}
}

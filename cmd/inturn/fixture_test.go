package main_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const deskConfig = `
targets:
  docs: {url: %q}
  web1:
    ssh: deploy@%s
    ssh_config: none
    known_hosts: ./known_hosts
    credential: {ssh_key: {file: ./id_ed25519}}
actions:
  write: {target: docs, match: POST /write, lane: prod}
  try: {target: docs, match: "POST /try/{what}", lane: "try-{what}", approval: allow}
  edit: {target: docs, match: "PATCH /documents/{id}", lane: "document-{id}", approval: session}
  wipe: {target: docs, match: DELETE /all, approval: deny}
  dump: {target: web1, match: "dump {name}", lane: dumps, approval: allow}
`

const notText = "\x00\xff\xfe\x80"

// fixture is a running gateway with an HTTP and an SSH target, for the client verbs to work on.
type fixture struct {
	*rig.Gateway
	docs *target.HTTP
	web1 *target.SSH
}

func startFixture(t *testing.T) fixture {
	t.Helper()
	docs, err := target.StartHTTP()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(docs.Close)
	web1, err := target.StartSSH()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(web1.Close)
	docs.Handle(answerByName)
	web1.Handle(answerByName)
	return fixture{docs: docs, web1: web1, Gateway: rigtest.Start(t, rig.Options{
		Config: fmt.Sprintf(deskConfig, docs.URL, web1.Addr),
		Files:  map[string][]byte{"id_ed25519": web1.ClientKey, "known_hosts": []byte(web1.KnownHosts)},
	})}
}

// answerByName answers as the call's last word asks, and otherwise echoes the call.
func answerByName(arrival target.Arrival) target.Answer {
	switch call := arrival.Path + arrival.Command; {
	case strings.HasSuffix(call, "bytes"):
		return target.Answer{Body: []byte(notText), Stdout: []byte(notText)}
	case strings.HasSuffix(call, "fail"):
		return target.Answer{Status: http.StatusNotFound, Body: []byte("no such thing\n"), ExitCode: 42, Stderr: []byte("it broke\n")}
	case strings.HasSuffix(call, "lose"):
		return target.Answer{Lose: true}
	}
	return target.Answer{Body: arrival.Body, Stdout: []byte(arrival.Command + "\n" + string(arrival.Stdin))}
}

// spawn starts a verb that runs until it ends or the test does.
func (f fixture) spawn(t *testing.T, who string, args ...string) *rig.Process {
	t.Helper()
	cmd := f.Command(t.Context(), who, args...)
	cmd.Env = append(cmd.Env, "INTURN_URL=unix://"+f.Socket) // the one address that outlasts a restart
	process, err := rig.StartProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	return process
}

// askToWrite takes the next ticket of the lane prod.
func (f fixture) askToWrite(t *testing.T, body string) api.Ticket {
	t.Helper()
	request := api.Request{Action: "write", Body: body}
	ticket, err := f.Client(rig.AgentB).Submit(t.Context(), &request, client.SubmitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return ticket
}

func (f fixture) approve(t *testing.T, ref string) {
	t.Helper()
	if _, err := f.Client(rig.Reviewer).Approve(t.Context(), ref, api.Decision{}); err != nil {
		t.Fatal(err)
	}
}

// awaitOutput waits until a process has said something.
func awaitOutput(t *testing.T, output func() string, want string) {
	t.Helper()
	err := rig.Await(t.Context(), fmt.Sprintf("%q", want), func() (bool, error) { return strings.Contains(output(), want), nil })
	if err != nil {
		t.Fatalf("%v; it said:\n%s", err, output())
	}
}

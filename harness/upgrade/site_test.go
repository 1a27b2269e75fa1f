package upgrade

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
)

const (
	agent    = "the-token-of-the-agent-in-these-tests"
	reviewer = "the-token-of-the-reviewer-in-these-tests"
	secret   = "the-secret-in-the-vault"
	// targetAddress is fixed, because an open ticket is cancelled when its destination changes.
	targetAddress = "127.0.0.1:27442"

	// century keeps the stored tickets and the grant from running out before the tests do.
	century = "876000h"

	configFormat = `listen: %s
nats_listen: %s
data: %s
key_file: inturn.key
agents: {agent: {token: {sha256: "%x"}}}
reviewers: {reviewer: {token: {sha256: "%x"}}}
targets:
  docs: {url: "http://` + targetAddress + `", credential: {bearer: {vault: docs}}, expires: ` + century + `, stale_after: ` + century + `}
actions:
  allow: {target: docs, match: "POST /allow/{lane}", lane: "{lane}", approval: allow}
  ask: {target: docs, match: "POST /ask/{lane}", lane: "{lane}"}
  grant: {target: docs, match: "POST /grant/{lane}", lane: "{lane}", approval: session, grant_for: ` + century + `}
%s
`
)

// startTarget serves until the tests end. It wants the vault's secret, and never answers in the lane "lost".
var startTarget = sync.OnceValue(func() error {
	listener, err := net.Listen("tcp", targetAddress)
	if err != nil {
		return err
	}
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // It ends with the process.
		if strings.HasSuffix(r.URL.Path, "/lost") {
			panic(http.ErrAbortHandler)
		} else if r.Header.Get("Authorization") != "Bearer "+secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	return nil
})

// node is a data folder and the gateway that runs in it, with either release.
type node struct {
	*testing.T
	dir, data           string
	http, nats, cluster string
	binary              string // that it was last started with
	serve               *rig.Process
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newNodes writes the configuration of one node for each data folder in a new site.
func newNodes(t *testing.T, folders ...string) (nodes []*node) {
	check(t, startTarget())
	dir := rigtest.ShortTempDir(t)
	var peers []string
	for _, data := range folders {
		n := &node{T: t, dir: dir, data: data}
		for _, address := range []*string{&n.http, &n.nats, &n.cluster} {
			listener := must(net.Listen("tcp", "127.0.0.1:0"))
			defer listener.Close()
			*address = listener.Addr().String()
		}
		nodes, peers = append(nodes, n), append(peers, fmt.Sprintf("%q", n.cluster))
	}
	for _, n := range nodes {
		cluster := ""
		if len(nodes) > 1 {
			cluster = fmt.Sprintf("cluster: {node: %s, listen: %q, peers: [%s]}", n.data, n.cluster, strings.Join(peers, ", "))
		}
		config := fmt.Sprintf(configFormat, n.http, n.nats, n.data, sha256.Sum256([]byte(agent)), sha256.Sum256([]byte(reviewer)), cluster)
		check(t, os.WriteFile(n.path(n.data+".yaml"), []byte(config), 0o600))
	}
	return nodes
}

func (n *node) path(names ...string) string { return filepath.Join(n.dir, filepath.Join(names...)) }

func (n *node) command(binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(n.Context(), binary, args...)
	cmd.Dir, cmd.Env = n.dir, append(os.Environ(), "INTURN_URL=http://"+n.http, "INTURN_TOKEN="+reviewer)
	return cmd
}

func (n *node) run(binary string, args ...string) string {
	n.Helper()
	said, err := n.command(binary, args...).CombinedOutput()
	if err != nil {
		n.Fatalf("inturn %s: %v\n%s", strings.Join(args, " "), err, said)
	}
	return string(said)
}

func (n *node) launch(binary string) {
	n.binary, n.serve = binary, must(rig.StartProcess(n.command(binary, "serve", "--config", n.data+".yaml")))
	n.Cleanup(n.serve.Kill)
}

func (n *node) await(what string, done func() bool) {
	n.Helper()
	err := rig.Await(n.Context(), what, func() (bool, error) {
		if !done() && n.serve.Ended() {
			return false, fmt.Errorf("serve ended before %s", what)
		}
		return done(), nil
	})
	if err != nil {
		n.Fatalf("%v\n%s", err, n.serve.Stderr())
	}
}

func start(binary string, nodes ...*node) {
	for _, n := range nodes {
		n.launch(binary)
	}
	for _, n := range nodes {
		n.await("it serves", func() bool { status, _ := n.try(agent, "GET /healthz", ""); return status == http.StatusOK })
	}
}

func (n *node) stop() {
	n.serve.Signal(syscall.SIGTERM)
	<-n.serve.Done()
}

func (n *node) try(token, route, body string) (status int, answer []byte) {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(n.Context(), method, "http://"+n.http+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Inturn-Session", "one")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer response.Body.Close()
	answer, _ = io.ReadAll(response.Body)
	return response.StatusCode, answer
}

// answer has the members that the tests read of a ticket or a new token.
type answer struct {
	Ref   string `json:"ref"`
	State string `json:"state"`
	Token string `json:"token"`
}

func (n *node) call(token, route, body string) (a answer) {
	n.Helper()
	status, said := n.try(token, route, body)
	if status/100 != 2 {
		n.Fatalf("%s: %d %s\n%s", route, status, said, n.serve.Stderr())
	}
	if len(bytes.TrimSpace(said)) > 0 {
		check(n.T, json.Unmarshal(said, &a))
	}
	return a
}

// submit makes a call, and waits for its end unless it has to be approved.
func (n *node) submit(token, action, lane, key, body string) answer {
	n.Helper()
	wait := "?wait=20s"
	if action != "allow" {
		wait = ""
	}
	return n.call(token, "POST /v1/tickets"+wait, fmt.Sprintf(`{"target":"docs","method":"POST","path":"/%s/%s","key":%q,"body":%q}`, action, lane, key, body))
}

func (n *node) settled(ref string) string {
	n.Helper()
	return n.call(reviewer, "GET /v1/tickets/"+ref+"?wait=20s", "").State
}

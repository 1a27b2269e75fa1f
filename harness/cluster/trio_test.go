package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/cluster"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const (
	agentToken    = "the-token-of-the-agent-in-these-tests"
	reviewerToken = "the-token-of-the-reviewer-in-these-tests"

	configFormat = `listen: %s
nats_listen: %s
key_file: ../inturn.key
limits: {new_lanes_per_minute: 100000000}
agents: {agent: {token: {sha256: "%x"}}}
reviewers: {reviewer: {token: {sha256: "%x"}}}
targets:
  docs: {url: %q}
  vaulted: {url: %[5]q, credential: {bearer: {vault: api}}}
actions:
  granted: {target: vaulted, match: "POST /granted/{lane}", lane: "{lane}", approval: session}
  asked: {target: docs, match: "POST /asked/{lane}", lane: "{lane}"}
  allowed: {target: docs, match: "POST /allowed/{lane}", lane: "%s{lane}", approval: allow}
%s
`
)

// trio is three nodes and the target behind them.
type trio struct {
	testing.TB
	dir    string
	keys   *events.Keys
	target *target.HTTP
	nodes  []*node
}

type node struct {
	*trio
	name            string
	http, nats, own string
	links           []*link // to and from it
	peers           []string
	agent, reviewer *client.Client

	lanePrefix string // of the allowed action, to make its routing differ
	alone      bool   // its configuration has no cluster section
	reserved   []net.Listener
	serve      *rig.Process
	earlierLog string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newTrio starts no node.
func newTrio(t testing.TB) *trio {
	c := &trio{TB: t, dir: rigtest.ShortTempDir(t), keys: events.NewKeys()}
	check(t, os.WriteFile(filepath.Join(c.dir, "inturn.key"), c.keys.Encode(), 0o600))
	var err error
	c.target, err = target.StartHTTP()
	check(t, err)
	t.Cleanup(c.target.Close)
	for _, name := range []string{"n1", "n2", "n3"} {
		n := &node{trio: c, name: name}
		for _, address := range []*string{&n.http, &n.nats, &n.own} {
			listener := steadyAddress()
			*address, n.reserved = listener.Addr().String(), append(n.reserved, listener)
		}
		n.agent, n.reviewer = c.client(agentToken, n), c.client(reviewerToken, n)
		check(t, os.Mkdir(n.path(""), 0o700))
		c.nodes = append(c.nodes, n)
		t.Cleanup(n.finish)
	}
	for _, from := range c.nodes {
		from.peers = []string{from.own}
		for _, to := range from.others() {
			l := startLink(t, to.own)
			from.peers, from.links, to.links = append(from.peers, l.address), append(from.links, l), append(to.links, l)
		}
	}
	return c
}

func startTrio(t testing.TB) *trio {
	c := newTrio(t)
	for _, n := range c.nodes {
		n.start()
	}
	c.whole()
	return c
}

func (c *trio) client(token string, nodes ...*node) *client.Client {
	var urls []string
	for _, n := range nodes {
		urls = append(urls, "http://"+n.http)
	}
	made, err := client.New(client.Options{URL: strings.Join(urls, ","), Token: token})
	check(c, err)
	c.Cleanup(made.Close)
	return made
}

func (c *trio) await(what string, done func() bool) {
	c.Helper()
	check(c, rig.Await(c.Context(), what, func() (bool, error) { return done(), nil }))
}

func (c *trio) survey(nodes ...*node) []cluster.Status {
	var addresses []string
	for _, n := range nodes {
		addresses = append(addresses, n.own)
	}
	statuses, err := cluster.Survey(c.Context(), c.keys, addresses)
	check(c, err)
	return statuses
}

// whole waits until one node is active and the others have caught up with it, and returns that one.
func (c *trio) whole() *node { c.Helper(); return c.settled(c.nodes...) }

func (c *trio) settled(nodes ...*node) (active *node) {
	c.Helper()
	var since uint64
	c.await("one active node with the others standing by", func() bool {
		actives, behind := 0, false
		for _, s := range c.survey(nodes...) {
			if s.Active {
				actives, since = actives+1, cmp.Or(since, s.Applied+1)
				active = nodes[slices.IndexFunc(nodes, func(n *node) bool { return n.name == s.Node })]
			}
			behind = behind || s.Problem != "" || since == 0 || s.Applied < since
		}
		return actives == 1 && !behind
	})
	return active
}

// call makes a call that needs no approval, and repeats it under its key until it has succeeded.
func (c *trio) call(agent *client.Client, lane, key string) (ticket api.Ticket) {
	c.Helper()
	c.await("the call "+key, func() bool {
		ctx, cancel := context.WithTimeout(c.Context(), callTimeout)
		defer cancel()
		var err error
		ticket, err = agent.Submit(ctx, request("allowed", lane, key), client.SubmitOptions{Wait: callTimeout})
		if err != nil && !client.Temporary(err) {
			c.Fatal(err)
		}
		return err == nil && ticket.State.Settled()
	})
	return ticket
}

func request(action, lane, key string) *api.Request {
	return &api.Request{Action: action, Params: map[string]string{"lane": lane}, Key: key, Body: key}
}

func (n *node) others() []*node {
	return slices.DeleteFunc(slices.Clone(n.nodes), func(other *node) bool { return other == n })
}

func (n *node) path(name string) string { return filepath.Join(n.dir, n.name, name) }

func (n *node) writeConfig() {
	section := fmt.Sprintf("cluster: {node: %s, listen: %q, peers: [%q, %q, %q]}", n.name, n.own, n.peers[0], n.peers[1], n.peers[2])
	if n.alone {
		section = ""
	}
	check(n, os.WriteFile(n.path("inturn.yaml"), fmt.Appendf(nil, configFormat, n.http, n.nats,
		sha256.Sum256([]byte(agentToken)), sha256.Sum256([]byte(reviewerToken)), n.target.URL, n.lanePrefix, section), 0o600))
}

func (n *node) command(args ...string) *exec.Cmd {
	cmd := exec.Command(rigtest.Binary(n), args...)
	cmd.Dir, cmd.Env = n.path(""), append(os.Environ(), "INTURN_URL=http://"+n.http, "INTURN_TOKEN="+reviewerToken)
	return cmd
}

// run wants a command to succeed, and returns what it printed.
func (n *node) run(args ...string) string {
	n.Helper()
	said, err := n.command(args...).CombinedOutput()
	if err != nil {
		n.Fatalf("inturn %s at %s: %v\n%s", strings.Join(args, " "), n.name, err, said)
	}
	return string(said)
}

func (n *node) start() {
	n.writeConfig()
	cmd := n.command("serve", "--log-level", cmp.Or(os.Getenv("INTURN_LOG_LEVEL"), "info"))
	for _, listener := range n.reserved {
		listener.Close()
	}
	n.earlierLog = n.log()
	var err error
	n.serve, err = rig.StartProcess(cmd)
	check(n, err)
}

func (n *node) stop() {
	n.Helper()
	n.serve.Signal(syscall.SIGTERM)
	n.await(n.name+" to stop", n.serve.Ended)
	if status := n.serve.Wait(); status != 0 {
		n.Fatalf("%s ended with status %d", n.name, status)
	}
}

func (n *node) log() string {
	if n.serve == nil {
		return ""
	}
	return n.earlierLog + n.serve.Stderr()
}

func (n *node) finish() {
	if n.serve != nil {
		n.serve.Kill()
	}
	if log := n.log(); n.Failed() || strings.Contains(log, "WARNING: DATA RACE") {
		n.Errorf("the end of the log of %s:\n%s", n.name, log[max(0, len(log)-16<<10):])
	}
}

// A fault strikes a node, and returns what ends it.
func (n *node) kill() (heal func()) {
	n.serve.Kill()
	return n.start
}

func (n *node) freeze() (heal func()) {
	n.serve.Signal(syscall.SIGSTOP)
	return func() { n.serve.Signal(syscall.SIGCONT) }
}

func (n *node) partition() (heal func()) {
	for _, l := range n.links {
		l.open.Lock()
	}
	return func() {
		for _, l := range n.links {
			l.open.Unlock()
		}
	}
}

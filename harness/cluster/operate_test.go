package cluster

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// These tell one story each, because a cluster takes seconds to form.

func TestABackupSeedsAClusterWhoseNodesCanBeReplaced(t *testing.T) {
	t.Parallel()
	c := newTrio(t)
	first, restored := c.nodes[0], c.nodes[2]
	first.alone = true
	first.start()
	c.call(first.agent, "a", "before")
	made, err := first.reviewer.CreateToken(t.Context(), api.NewToken{Name: "late", Role: events.Agent})
	check(t, err)
	first.run("backup", "../backup")
	first.stop()
	check(t, os.RemoveAll(first.path("data")))
	first.alone = false

	restored.writeConfig()
	restored.run("restore", "../backup")
	for _, n := range c.nodes {
		n.start()
	}
	active := c.whole()
	if status, err := first.reviewer.Status(t.Context()); err != nil || !status.Paused {
		t.Fatalf("a restored cluster is not paused: %+v, %v", status, err)
	}
	check(t, first.reviewer.Resume(t.Context(), "", api.Reasoned{}))
	check(t, first.reviewer.ConfirmToken(t.Context(), "late"))
	c.wantEveryDoor(active.others()[0], made.Token)

	// The node that had the backup dies for good, and an empty one takes its name.
	restored.kill()
	check(t, os.RemoveAll(restored.path("data")))
	late := c.client(made.Token, c.nodes...)
	c.settled(restored.others()...)
	c.want(c.call(late, "a", "without"), "a:2000001")
	restored.start()

	// Restarting the active node, as an upgrade does, gives each a turn sooner or later.
	c.whole().stop()
	c.want(c.call(c.client(agentToken, c.nodes...), "a", "before"), "a:1")
	c.want(c.call(late, "a", "after"), "a:2000002")
	for _, n := range c.nodes {
		if !n.serve.Ended() {
			n.run("audit", "export", "--out", "../export-"+n.name)
			n.run("audit", "verify", "../export-"+n.name)
		}
		n.run("audit", "verify", "data")
	}
}

func (c *trio) want(ticket api.Ticket, ref string) {
	c.Helper()
	if ticket.Ref != ref || ticket.State != lanes.Succeeded {
		c.Fatalf("%s is %s, and should be %s succeeded", ticket.Ref, ticket.State, ref)
	}
}

func (c *trio) wantEveryDoor(standby *node, token string) {
	socket, err := client.New(client.Options{URL: "unix://" + standby.path("data/inturn.sock"), Token: token, Session: "one", Process: &events.Process{PID: os.Getpid()}})
	check(c, err)
	defer socket.Close()
	ticket := c.call(socket, "socket", "by-socket")
	if c.want(ticket, "socket:2000001"); ticket.Session.Process.Verified {
		c.Error("a process on another node counts as verified")
	}

	conn, err := nats.Connect(standby.nats, nats.UserInfo("late", token))
	check(c, err)
	defer conn.Close()
	answer, err := conn.Request("inturn.submit", []byte(`{"action":"allowed","params":{"lane":"nats"},"wait":"20s"}`), 30*time.Second)
	check(c, err)
	if !strings.Contains(string(answer.Data), `"state":"succeeded"`) {
		c.Errorf("NATS on a standby answered %s", answer.Data)
	}
	if said := standby.run("doctor"); strings.Count(said, "stands by") != 2 || strings.Count(said, "is active") != 1 {
		c.Errorf("doctor says:\n%s", said)
	}
}

func TestOnlyAFitMajorityServes(t *testing.T) {
	t.Parallel()
	c := startTrio(t)
	active := c.whole()
	odd, heir := active.others()[0], active.others()[1]
	agent, reviewer := c.client(agentToken, c.nodes...), c.client(reviewerToken, c.nodes...)

	odd.lanePrefix = "other-"
	odd.writeConfig()
	odd.serve.Signal(syscall.SIGHUP)
	c.await("the other routing to be noticed", func() bool { return strings.Contains(c.survey(odd)[0].Problem, "differ from those in force") })
	c.want(c.call(odd.agent, "a", "through-odd"), "a:1")

	release := c.target.Hold(target.InLane("held"))
	defer release()
	_, err := active.agent.Submit(t.Context(), request("allowed", "held", "in-flight"), client.SubmitOptions{})
	check(t, err)
	_, err = c.target.Await(t.Context(), 2)
	check(t, err)

	// The heir is gone too, so the one node left is no majority.
	heir.kill()
	active.kill()
	if _, err := odd.agent.Submit(t.Context(), request("allowed", "a", "alone"), client.SubmitOptions{}); !client.Temporary(err) {
		t.Fatalf("a lone node answered %v", err)
	}
	c.await("a lone node to answer 503", func() bool { return statusOf(odd.agent.Health(t.Context())) == http.StatusServiceUnavailable })

	heir.start()
	restarted := time.Now()
	c.want(c.call(agent, "a", "after"), "a:2")
	if !c.survey(heir)[0].Active {
		t.Fatal("the node with another routing has taken over")
	}
	var resolved api.Ticket
	c.await("the interrupted call to be resolved", func() bool {
		resolved, err = reviewer.Resolve(t.Context(), "held:1", api.Resolution{As: events.Applied, Reason: "it arrived", OldNodeDead: true})
		return !client.Temporary(err)
	})
	check(t, err)
	if c.want(resolved, "held:1"); time.Since(restarted) < 6*time.Second { // 2 s of silence, then 5 s
		t.Error("a resolution was taken while the earlier node could be sending")
	}

	// Once the active node has the new routing too, the other may follow it.
	heir.lanePrefix = odd.lanePrefix
	heir.writeConfig()
	heir.serve.Signal(syscall.SIGHUP)
	c.settled(heir, odd)
	c.want(c.call(agent, "a", "rerouted"), "other-a:1")
	if arrivals := c.target.Arrivals(); len(arrivals) != 4 {
		t.Errorf("the target got:\n%s", c.target.Log())
	}

	// A folder that has run alone with a log of its own is not taken in.
	check(t, os.RemoveAll(active.path("data")))
	active.alone = true
	active.start()
	c.call(active.agent, "a", "elsewhere")
	active.stop()
	active.alone = false
	active.start()
	c.await("the foreign log to be refused", active.serve.Ended)
	if said := active.serve.Stderr(); !strings.Contains(said, "the cluster keeps the log") {
		t.Errorf("a node with another log said: %s", said)
	}
}

package cluster

import (
	"os"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestOnlyAClusterThatHasGoneBackAsAWholeStartsPaused(t *testing.T) {
	t.Parallel()
	c := startTrio(t)
	agent, reviewer := c.client(agentToken, c.nodes...), c.client(reviewerToken, c.nodes...)
	stopAll := func() {
		active := c.whole()
		for _, n := range append(active.others(), active) {
			n.stop()
		}
	}
	startAll := func() (paused bool) {
		for _, n := range c.nodes {
			n.start()
		}
		c.whole()
		status, err := reviewer.Status(t.Context())
		check(t, err)
		return status.Paused
	}
	putBack := func(n *node) {
		check(t, os.RemoveAll(n.path("data")))
		check(t, os.CopyFS(n.path("data"), os.DirFS(n.path("copy"))))
	}
	c.want(c.call(agent, "a", "first"), "a:1")
	stopAll()
	for _, n := range c.nodes {
		check(t, os.CopyFS(n.path("copy"), os.DirFS(n.path("data"))))
	}
	startAll()
	c.want(c.call(agent, "a", "second"), "a:2")

	// One node that has gone back catches up, whichever node leads next.
	behind := c.whole()
	behind.stop()
	putBack(behind)
	behind.start()
	c.want(c.call(agent, "a", "third"), "a:3")

	stopAll()
	for _, n := range c.nodes {
		putBack(n)
	}
	if !startAll() {
		t.Fatal("the cluster is not paused")
	}
	check(t, reviewer.Resume(t.Context(), "", api.Reasoned{}))
	if ticket := c.call(agent, "a", "fourth"); ticket.Ticket <= 3 {
		t.Errorf("%s names two calls", ticket.Ref)
	}
}

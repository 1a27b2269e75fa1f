package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events/cluster"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// BenchmarkTakeover kills the active node, and times until a call through the others has succeeded.
func BenchmarkTakeover(b *testing.B) {
	c := startTrio(b)
	var total, worst time.Duration
	kills := 0
	for b.Loop() {
		active := c.whole()
		agent, key := c.client(agentToken, active.others()...), fmt.Sprint("after-", kills)
		killed := time.Now()
		heal := active.kill()
		c.call(agent, key, key)
		took := time.Since(killed)
		total, worst, kills = total+took, max(worst, took), kills+1
		heal()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()/float64(kills), "s/takeover")
	b.ReportMetric(worst.Seconds(), "s-worst")
}

// BenchmarkCalls has 64 agents, each in a lane of its own, make calls that need no approval.
func BenchmarkCalls(b *testing.B) {
	b.Run("one-node", func(b *testing.B) {
		n := newTrio(b).nodes[0]
		n.alone = true
		n.start()
		n.makeCalls(b)
	})
	b.Run("active-of-three", func(b *testing.B) { startTrio(b).whole().makeCalls(b) })
	b.Run("standby-of-three", func(b *testing.B) { startTrio(b).whole().others()[0].makeCalls(b) })
}

func (n *node) makeCalls(b *testing.B) {
	const agents, callsPerLoop = 64, 1024
	n.call(n.agent, "first", "first")
	for b.Loop() {
		n.callFromMany(agents, callsPerLoop, func(agent, _ int) string { return fmt.Sprint("lane-", agent) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(callsPerLoop*b.N)/b.Elapsed().Seconds(), "calls/s")
}

// callFromMany shares some calls out among agents, and wants each to succeed.
func (n *node) callFromMany(agents, calls int, laneOf func(agent, call int) string) {
	var calling errgroup.Group
	for agent := range agents {
		calling.Go(func() error {
			for call := agent; call < calls; call += agents {
				ticket, err := n.agent.Submit(n.Context(), request("allowed", laneOf(agent, call), ""), client.SubmitOptions{Wait: time.Minute})
				if err != nil || ticket.State != lanes.Succeeded {
					return errors.Join(fmt.Errorf("%s is %s", ticket.Ref, ticket.State), err)
				}
			}
			return nil
		})
	}
	check(n, calling.Wait())
}

// BenchmarkRefill replaces a node of a cluster that has many lanes, with one ticket each. It times
// until the empty node has copied the log, and until it has indexed that too and stands by.
func BenchmarkRefill(b *testing.B) {
	count, c := rigtest.Scaled(b, 1_000_000), newTrio(b)
	forgetful := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(forgetful.Close)
	c.target.URL = forgetful.URL // The recording target would keep every call.
	first, replaced := c.nodes[0], c.nodes[2]
	first.alone = true
	first.start()
	c.call(first.agent, "first", "first")
	first.callFromMany(256, count, func(_, call int) string { return fmt.Sprint("document-", call) })
	first.stop()
	first.alone = false
	for _, n := range c.nodes {
		n.start()
	}
	for _, n := range c.nodes {
		n.awaitStatus(isReady)
	}

	var copied time.Duration
	for b.Loop() {
		b.StopTimer()
		replaced.serve.Kill()
		check(b, os.RemoveAll(replaced.path("data")))
		b.StartTimer()
		began := time.Now()
		replaced.start()
		replaced.awaitStatus(func(s cluster.Status) bool { return s.Cluster != "" && !s.Behind })
		copied += time.Since(began)
		replaced.awaitStatus(isReady)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(count), "lanes")
	b.ReportMetric(copied.Seconds()/float64(b.N), "s-copied")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s-standing-by")
}

func isReady(s cluster.Status) bool { return s.Cluster != "" && s.Problem == "" }

// awaitStatus waits for as long as the node runs.
func (n *node) awaitStatus(done func(cluster.Status) bool) {
	for tick := time.Tick(100 * time.Millisecond); !done(n.survey(n)[0]); <-tick {
		if n.serve.Ended() {
			n.Fatalf("%s has ended", n.name)
		}
	}
}

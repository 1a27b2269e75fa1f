package cluster

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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
	var calls atomic.Int64
	for b.Loop() {
		var calling sync.WaitGroup
		for agent := range agents {
			calling.Go(func() {
				for range callsPerLoop / agents {
					ticket, err := n.agent.Submit(b.Context(), request("allowed", fmt.Sprint("lane-", agent), ""), client.SubmitOptions{Wait: time.Minute})
					if err != nil || ticket.State != lanes.Succeeded {
						b.Errorf("%s is %s: %v", ticket.Ref, ticket.State, err)
						return
					}
					calls.Add(1)
				}
			})
		}
		calling.Wait()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(calls.Load())/b.Elapsed().Seconds(), "calls/s")
}

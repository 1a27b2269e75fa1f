package gateway_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// states returns the states of tickets as one line.
func (w *world) states(refs ...string) string {
	for i, ref := range refs {
		refs[i] = string(w.ticket(ref).State)
	}
	return strings.Join(refs, " ")
}

func keyed(key, body string) *api.Request {
	return &api.Request{Target: "docs", Method: "POST", Path: "/allow/1", Key: key, Body: body}
}

func TestKeyGivesOneTicket(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		var racers sync.WaitGroup
		for range 16 {
			racers.Go(func() { ok(w.Submit(w.Context(), w.a, keyed("k", "A"), gateway.SubmitOptions{})) })
		}
		racers.Wait()
		w.ticket("doc-1:1")
		w.finish(events.Succeeded)
		for _, keepIndex := range []bool{true, false} {
			w.crash(keepIndex)
			w.start()
			w.equal("a repeat", ok(w.submit(w.a, keyed("k", "A"))).Ref, "doc-1:1")
			w.equal("another request", status(w.submit(w.a, keyed("k", "B"))), 409)
		}
		w.equal("another agent's key", ok(w.submit(w.b, keyed("k", "A"))).Ref, "doc-1:2")
		w.equal("arrivals", w.targets.arrived("doc-1"), []arrival{{1, 1}, {2, 1}})
	})
}

func TestKeyHoldsThroughAnAppendInDoubt(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.log.arm(doubtLingers)
		w.equal("the first call", status(w.submit(w.a, keyed("k", "A"))), 503)
		w.equal("a repeat in doubt", status(w.submit(w.a, keyed("k", "A"))), 503)
		w.pass(time.Second)
		w.equal("a later repeat", ok(w.submit(w.a, keyed("k", "A"))).Ref, "doc-1:1")
		w.equal("arrivals", w.targets.arrived("doc-1"), []arrival{{1, 1}})
	})
}

func TestAfterSpansLanesAndRestarts(t *testing.T) {
	for resolution, want := range map[events.Resolution]string{events.Applied: "dispatched", events.NotApplied: "cancelled"} {
		inWorld(t, baseConfig, func(w *world) {
			second := post("/allow/2")
			second.After = []string{ok(w.submit(w.a, post("/allow/1"))).Ref}
			w.equal("after another agent's ticket", status(w.submit(w.b, second)), 400)
			ok(w.submit(w.a, second))
			w.crash(true)
			w.start()
			w.equal("while the first is unknown", w.states("doc-1:1", "doc-2:1"), "unknown approved")
			ok(w.Resolve(w.Context(), w.lead, "doc-1:1", api.Resolution{As: resolution, Reason: "checked"}))
			w.equal("once it is resolved", w.states("doc-2:1"), want)
		})
	}
}

func TestLimitsRefuseWithoutUsingANumber(t *testing.T) {
	inWorld(t, baseConfig+"limits: {open_per_lane: 2, open_per_agent: 3, new_lanes_per_minute: 2, waiters_per_agent: 1}\n", func(w *world) {
		var got []int
		for _, lane := range []int{1, 1, 1, 2, 2} {
			got = append(got, status(w.submit(w.a, post(fmt.Sprint("/ask/", lane)))))
		}
		w.equal("the lane's limit, then the agent's", got, []int{200, 200, 429, 200, 429})
		ok(w.Cancel(w.Context(), w.a, "doc-1:1", api.Decision{}))
		w.equal("a third lane", status(w.submit(w.a, post("/ask/3"))), 429)
		w.equal("another agent", ok(w.submit(w.b, post("/ask/2"))).Ref, "doc-2:2")

		go func() { _, _ = w.Ticket(w.Context(), w.a, "doc-1:2", time.Minute) }()
		w.ticket("doc-1:2")
		w.equal("a second waiter", status(w.Submit(w.Context(), w.a, post("/ask/1"), gateway.SubmitOptions{Wait: time.Second})), 429)
		w.equal("the next ticket", ok(w.submit(w.a, post("/ask/1"))).Ref, "doc-1:3")
	})
}

func TestRepeatedReadJoinsOnlyWhilePending(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		read := func(who gateway.Caller) uint64 {
			req := &api.Request{Target: "docs", Method: "GET", Path: "/unmatched"}
			return ok(w.Submit(w.Context(), who, req, gateway.SubmitOptions{JoinRepeat: true})).Ticket
		}
		w.equal("twice, then another agent", []uint64{read(w.a), read(w.a), read(w.b)}, []uint64{1, 1, 2})
		ok(w.Approve(w.Context(), w.lead, "_read-docs:2", api.Decision{}))
		w.equal("once it is sent", read(w.b), uint64(3))
	})
}

func TestUnknownKeepsTheAttemptThatMayHaveArrived(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ok(w.submit(w.a, post("/again/1")))
		w.finish(events.Unknown)
		w.jump(5 * time.Second)
		w.targets.answer("doc-1", events.Evidence{Outcome: events.Failed, Unsent: true, Detail: "nothing was sent"})
		ticket := w.ticket("doc-1:1")
		w.equal("the evidence", string(ticket.State)+": "+ticket.Detail,
			"unknown: an earlier attempt was sent and may have been applied; on attempt 2 alone: nothing was sent")
	})
}

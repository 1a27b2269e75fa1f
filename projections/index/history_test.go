package index

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/lanes"
)

const steps, historyLanes, historyAgents = 600, 20, 3

// history is a seeded log of calls and decisions, with the index that was written as they came.
type history struct {
	t    *testing.T
	rand *rand.Rand
	keys *events.Keys
	log  *store.Store
	live *Index

	clock   time.Time
	ids     events.IDSource
	lanes   map[string]*lanes.Lane
	heads   map[string]events.Head
	records []events.Record // in the order of their ids
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{
		t: t, rand: rand.New(rand.NewPCG(seed, 0)), keys: events.NewKeys(), clock: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC),
		log:   must(store.Open(t.Context(), store.Options{Dir: t.TempDir()})),
		lanes: map[string]*lanes.Lane{}, heads: map[string]events.Head{},
	}
	t.Cleanup(func() { h.check(h.log.Close()) })
	h.live = h.newIndex(h.log)
	for step := range steps {
		h.step(step)
		if step%100 == 0 || step == steps-1 {
			h.live.Cut()
			h.check(h.live.Write())
		}
	}
	for name := range h.lanes {
		inLane := slices.DeleteFunc(slices.Clone(h.records), func(r events.Record) bool { return r.Lane != name })
		h.check(h.log.Append(t.Context(), name, 0, inLane))
	}
	return h
}

func (h *history) newIndex(log events.Log) *Index {
	x := must(Open(h.t.TempDir(), log, h.log.LogID(), &h.keys.ReadingKey))
	h.t.Cleanup(x.Close)
	return x
}

func laneName(n int) string  { return fmt.Sprint("doc-", n) }
func agentName(n int) string { return fmt.Sprint("agent-", n) }
func keyName(n int) string   { return fmt.Sprint("key-", n) }

func (h *history) actor(name string) lanes.Actor {
	return lanes.Actor{Name: name, Via: "http", Pseudonym: h.keys.ActorPseudonym(name)}
}

// step moves one lane on. Some lanes are busy, and some rest for many steps.
func (h *history) step(step int) {
	name := laneName(h.rand.IntN(1 + h.rand.IntN(historyLanes)))
	if h.lanes[name] == nil {
		h.lanes[name], h.heads[name] = lanes.NewLane(name), events.Origin(h.log.LogID(), name)
	}
	switch head := h.lanes[name].Head(); {
	case head == nil || h.rand.IntN(6) == 0:
		h.do(name, h.call(step))
	case head.State == lanes.Pending && h.rand.IntN(2) == 0:
		h.do(name, lanes.Reject{Verdict: lanes.Verdict{By: h.actor("lead"), Ticket: head.Number}})
	case head.State == lanes.Pending:
		h.do(name, lanes.Approve{Verdict: lanes.Verdict{By: h.actor("lead"), Ticket: head.Number}})
	case head.State == lanes.Approved:
		h.do(name, lanes.Dispatch{Ticket: head.Number})
	default:
		h.do(name, lanes.Report{Ticket: head.Number, Attempt: 1, Evidence: events.Evidence{Outcome: events.Succeeded}})
	}
}

func (h *history) call(step int) lanes.Admit {
	const hour = events.Duration(time.Hour)
	agent := agentName(step % historyAgents)
	call := events.Call{Target: "docs", Method: "POST", Path: "/write", Body: make([]byte, h.rand.IntN(2000))}
	admit := lanes.Admit{By: h.actor(agent), Reason: fmt.Sprint("step-", step), Request: h.keys.RequestPseudonym(call.Fingerprint()), Admission: &events.Admission{
		Call: call, Fingerprint: call.Fingerprint(), Key: keyName(step),
		Session: &events.Session{ID: fmt.Sprint(agent, "-", step/200), Name: "work"},
		Policy:  events.Policy{Approval: events.Ask, Quorum: 1, Expires: hour, StaleAfter: hour, GrantFor: hour, Attempts: 1},
	}}
	if h.rand.IntN(10) == 0 {
		admit.Scope = h.keys.Pseudonym("scope", admit.Admission.Session.ID)
	}
	return admit
}

func (h *history) do(name string, command lanes.Command) {
	h.clock = h.clock.Add(time.Millisecond)
	l := h.lanes[name]
	for _, e := range must(lanes.Decide(l, command, h.clock)) {
		e.ID = h.ids.Next(h.clock)
		record := must(h.keys.Seal(e, h.heads[name].Hash))
		h.live.Add(l, record.Hash, Step{e, must(l.Apply(e))})
		h.heads[name], h.records = record.Head(), append(h.records, record)
	}
}

func (h *history) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tapped is a log whose reads pass through a function, which calls yield as it sees fit.
type tapped struct {
	events.Log
	tap func(record events.Record, yield func(events.Record, error) bool) bool
}

func (l tapped) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for record, err := range l.Log.Read(ctx, lane, from) {
			if !l.tap(must(record, err), yield) {
				return
			}
		}
	}
}

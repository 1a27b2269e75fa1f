package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

var policyConfig = baseConfig + `
  delete: {target: docs, match: "POST /delete/{id}", lane: "doc-{id}", approval: allow, budgets: [{calls: 20, per: 1h}]}
  pay:    {target: docs, match: "POST /pay/{id}", lane: "doc-{id}", approval: allow, budgets: [{sum: json.amount, max: 1, per: 1h, by: caller}]}
  twice:  {target: docs, match: "POST /twice/{id}", lane: "doc-{id}", budgets: [{calls: 2, per: 1h}]}
  pair:   {target: docs, match: "POST /pair/{id}", lane: "doc-{id}", quorum: 2}
  named:  {target: docs, match: "POST /named/{id}", lane: "doc-{id}", reviewers: [other]}
  big:    {target: docs, match: "POST /big/{id}", lane: "doc-{id}", approval: allow, conditions: [{when: "true", approval: ask}]}
  look:   {target: docs, match: "GET /look", read: true}
  deploy:
    target: docs
    match: POST /deploy/{id}
    lane: doc-{id}
    retry_window: 2h
    conditions: [{when: now.getMinutes() >= 30, approval: deny, reason: frozen}]
`

func (w *world) asks(who gateway.Caller, req *api.Request) bool {
	return ok(w.submit(who, req)).State == lanes.Pending
}

func (w *world) left() (all []string) {
	for _, b := range ok(w.Budgets(w.Context(), w.lead)).Budgets {
		all = append(all, strings.TrimSpace(fmt.Sprint(b.Action, " ", b.Left, " ", b.Caller)))
	}
	return all
}

func blamesBudget(card api.Ticket) bool { return strings.Contains(card.Note, "did not fit a budget") }

func TestABudgetHoldsAcrossLanesAndRestarts(t *testing.T) {
	for _, keepIndex := range []bool{true, false} {
		inWorld(t, policyConfig, func(w *world) {
			var calls sync.WaitGroup
			for i := range 50 {
				calls.Go(func() { ok(w.Submit(w.Context(), w.a, post(fmt.Sprint("/delete/", i)), gateway.SubmitOptions{})) })
			}
			calls.Wait()
			synctest.Wait()
			waiting := 0
			for _, card := range ok(w.Cards(w.Context(), w.lead, "", api.Page{})).Cards {
				if card.State == lanes.Pending && strings.Contains(card.Why, "would exceed the budget of 20 calls per 1h") && blamesBudget(card) {
					waiting++
				}
			}
			w.equal("the calls that ask", waiting, 30)

			w.jump(59 * time.Minute)
			w.crash(keepIndex)
			w.start()
			w.equal("asks after a restart", w.asks(w.b, post("/delete/x")), true)
			w.jump(time.Minute)
			w.equal("asks after an hour", w.asks(w.b, post("/delete/y")), false)
			w.equal("what is left", w.left()[0], "delete 19")
		})
	}
}

func TestABudgetSumsExactlyForEachAgent(t *testing.T) {
	inWorld(t, policyConfig, func(w *world) {
		pay := post("/pay/1")
		pay.JSON = []byte(`{"amount": 0.1}`)
		for i := range 11 {
			w.equal(fmt.Sprint("payment ", i+1, " asks"), w.asks(w.a, pay), i == 10)
		}
		w.equal("another agent's asks", w.asks(w.b, pay), false)
		w.equal("what is left", w.left()[1:3], []string{"pay 0 agent-a", "pay 0.9 agent-b"})
	})
}

func TestABudgetCountsACallExactlyIfItIsInTheLog(t *testing.T) {
	for f, want := range map[fault]string{refused: "delete 20", answerLost: "delete 19", doubtLingers: "delete 19"} {
		inWorld(t, policyConfig, func(w *world) {
			ok(w.submit(w.a, post("/ask/1")))
			w.log.arm(f)
			_, _ = w.submit(w.a, post("/delete/1"))
			w.pass(time.Second)
			w.equal(fmt.Sprint("after fault ", f), w.left()[0], want)
		})
	}
}

func TestACallApprovedBeforeAFreezeIsNotSentDuringIt(t *testing.T) {
	inWorld(t, policyConfig, func(w *world) {
		for _, ref := range []string{"doc-1:1", "doc-1:2"} {
			ok(w.submit(w.a, post("/deploy/1")))
			ok(w.Approve(w.Context(), w.lead, ref, api.Decision{}))
		}
		w.jump(30 * time.Minute)
		w.targets.answer("doc-1", events.Evidence{Outcome: events.Failed, Unsent: true})
		synctest.Wait()
		w.jump(time.Minute)
		w.equal("the arrivals", w.targets.arrived("doc-1"), []arrival{{1, 1}})
		w.equal("the ticket between attempts", w.ticket("doc-1:1").State, lanes.Failed)
		waiting := w.ticket("doc-1:2")
		w.equal("the waiting ticket", []any{waiting.State, strings.Contains(waiting.Decision.Reason, "frozen")}, []any{lanes.Cancelled, true})
		w.equal("a new call", status(w.submit(w.a, post("/deploy/1"))), http.StatusForbidden)
	})
}

var tenMinutes = api.Decision{For: events.Duration(10 * time.Minute)}

func TestApproveForCoversWhatTheReviewerCouldApproveAlone(t *testing.T) {
	inWorld(t, policyConfig, func(w *world) {
		w.a.Session = "one"
		otherSession, marked := w.a, post("/ask/1")
		otherSession.Session, marked.Body = "two", "[redacted]"
		calls := []struct {
			who     gateway.Caller
			request *api.Request
			covered bool
		}{
			{w.a, post("/ask/1"), true}, {w.a, post("/grant/1"), true},
			{w.a, post("/ask/2"), false}, {w.b, post("/ask/1"), false}, {otherSession, post("/ask/1"), false},
			{w.a, post("/pair/1"), false}, {w.a, post("/named/1"), false}, {w.a, post("/big/1"), false},
			{w.a, post("/ask/1/unmatched"), false}, {w.a, marked, false},
		}
		first, waiting := ok(w.submit(w.a, post("/ask/1"))), []string{}
		for _, c := range calls {
			waiting = append(waiting, ok(w.submit(c.who, c.request)).Ref)
		}
		ok(w.Approve(w.Context(), w.lead, first.Ref, tenMinutes))
		w.crash(false)
		w.start()
		for i, c := range calls {
			w.equal("waiting "+c.request.Path+" is covered", w.ticket(waiting[i]).State == lanes.Approved, c.covered)
			who := ok(w.Authenticate(c.who.Name))
			who.Session = c.who.Session
			w.equal("later "+c.request.Path+" is covered", !w.asks(who, c.request), c.covered)
		}
		decision := w.ticket(waiting[0]).Decision
		w.equal("the approval", []string{decision.By, decision.Via, decision.GrantRef}, []string{"lead", "grant", first.Ref})

		w.a.Session = "one"
		w.equal("within a budget", []bool{w.asks(w.a, post("/twice/1")), w.asks(w.a, post("/twice/1")), w.asks(w.a, post("/twice/1"))}, []bool{false, false, true})
		w.jump(10 * time.Minute)
		w.equal("asks once it has run out", w.asks(w.a, post("/ask/1")), true)
	})
}

func TestWaitingCallsThatAGrantApprovesCountTowardsTheirBudget(t *testing.T) {
	for _, keepIndex := range []bool{true, false} {
		inWorld(t, policyConfig, func(w *world) {
			var refs []string
			for range 4 {
				refs = append(refs, ok(w.submit(w.a, post("/twice/1"))).Ref)
			}
			w.equal("the note blames a budget before the grant", blamesBudget(w.ticket(refs[3])), false)
			ok(w.Approve(w.Context(), w.lead, refs[0], tenMinutes))
			w.crash(keepIndex)
			w.start()
			for i, ref := range refs {
				w.equal(ref+" still waits for a reviewer", w.ticket(ref).State == lanes.Pending, i == 3)
				w.equal(ref+" says that a budget holds it", blamesBudget(ok(w.Ticket(w.Context(), w.a, ref, 0))), i == 3)
			}
			w.equal("what is left", w.left()[3], "twice 0")
		})
	}
}

func TestRevokingAGrantCancelsWhatItApproved(t *testing.T) {
	inWorld(t, policyConfig, func(w *world) {
		ok(w.submit(w.a, post("/ask/1")))
		ok(w.Approve(w.Context(), w.lead, "doc-1:1", tenMinutes))
		ok(w.submit(w.a, post("/ask/1")))
		grants := ok(w.Grants(w.Context(), w.lead)).Grants
		w.equal("the grant", []string{grants[0].Ref, grants[0].By, grants[0].Agent}, []string{"doc-1:1", "lead", "agent-a"})

		w.check(w.RevokeGrant(w.Context(), w.lead, "doc-1:1", api.Reasoned{}))
		w.equal("what it approved", w.ticket("doc-1:2").State, lanes.Cancelled)
		w.equal("the next call asks", w.asks(w.a, post("/ask/1")), true)
		w.equal("the grants", len(ok(w.Grants(w.Context(), w.lead)).Grants), 0)
		w.equal("a second time", status(0, w.RevokeGrant(w.Context(), w.lead, "doc-1:1", api.Reasoned{})), http.StatusNotFound)
	})
}

func TestForIsRefusedWhereItMakesNoSense(t *testing.T) {
	inWorld(t, policyConfig, func(w *world) {
		write, read := ok(w.submit(w.a, post("/ask/1"))), ok(w.submit(w.a, &api.Request{Action: "look"}))
		for what, got := range map[string]int{
			"a read":       status(w.Approve(w.Context(), w.lead, read.Ref, tenMinutes)),
			"over an hour": status(w.Approve(w.Context(), w.lead, write.Ref, api.Decision{For: events.Duration(61 * time.Minute)})),
			"a rejection":  status(w.Reject(w.Context(), w.lead, write.Ref, tenMinutes)),
		} {
			w.equal(what, got, http.StatusBadRequest)
		}
		w.equal("the ticket", w.ticket(write.Ref).State, lanes.Pending)
	})
}

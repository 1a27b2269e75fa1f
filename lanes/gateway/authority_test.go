package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

func TestWhoMayDoWhat(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ctx, ref := w.Context(), ok(w.submit(w.a, post("/ask/1"))).Ref
		forged := w.a
		forged.Name, forged.Role = "lead", events.Reviewer
		for what, c := range map[string]struct{ got, want int }{
			"an agent approves":                {status(w.Approve(ctx, w.a, ref, api.Decision{})), 403},
			"an agent, renamed by a front end": {status(w.Approve(ctx, forged, ref, api.Decision{})), 403},
			"an agent lists cards":             {status(w.Cards(ctx, w.a, "", api.Page{})), 403},
			"an agent makes a token":           {status(w.CreateToken(ctx, w.a, api.NewToken{Name: "me", Role: events.Reviewer})), 403},
			"an agent resumes":                 {status(0, w.Resume(ctx, w.a, "", api.Reasoned{})), 403},
			"an agent reads another's":         {status(w.Ticket(ctx, w.b, ref, 0)), 404},
			"an agent cancels another's":       {status(w.Cancel(ctx, w.b, ref, api.Decision{})), 404},
			"a reviewer submits":               {status(w.submit(w.lead, post("/ask/1"))), 403},
			"the observer approves":            {status(w.Approve(ctx, w.Observer(), ref, api.Decision{})), 403},
			"the observer lists cards":         {status(w.Cards(ctx, w.Observer(), "", api.Page{})), 200},
			"nobody lists cards":               {status(w.Cards(ctx, gateway.Caller{Role: events.Reviewer}, "", api.Page{})), 401},
			"the last admin is revoked":        {status(0, w.RevokeToken(ctx, w.lead, "lead")), 409},
		} {
			w.equal(what, c.got, c.want)
		}
		w.equal("an agent's range", status(w.CancelRange(ctx, w.a, "doc-1", api.Range{From: 1, To: 9})), 403)
		w.equal("the ticket", w.states(ref), "pending")
	})
}

func TestRevocationIsImmediateAndLasts(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		token := ok(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "ci", Role: events.Agent, Actions: []string{"ask"}}))
		ci := ok(w.Authenticate(token.Token))
		w.equal("outside its actions", status(w.submit(ci, post("/allow/1"))), 403)
		for _, who := range []gateway.Caller{ci, w.a, w.b} {
			ok(w.submit(who, post("/ask/1")))
		}
		for _, who := range []gateway.Caller{ci, w.a} {
			w.check(w.RevokeToken(w.Context(), w.lead, who.Name))
			<-who.Revoked()
			w.equal("a kept caller", status(w.submit(who, post("/ask/1"))), 401)
		}
		w.equal("tickets", w.states("doc-1:1", "doc-1:2", "doc-1:3"), "cancelled cancelled pending")
		w.crash(false)
		w.start()
		w.equal("after a restart", []int{status(w.Authenticate(token.Token)), status(w.Authenticate("agent-a"))}, []int{401, 401})
	})
}

func TestTheEndOfATokenThatTheFileHasReplacedCancelsNothing(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ok(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "ci", Role: events.Agent}))
		inFile := strings.Replace(baseConfig, "agent-b:", "ci:", 1)
		w.check(w.Reload(w.Context(), w.parse(inFile)))
		ok(w.submit(ok(w.Authenticate("agent-b")), post("/ask/1")))
		w.check(w.Reload(w.Context(), w.parse(strings.Replace(inFile, hashOf("lead"), hashOf("successor"), 1))))
		w.lead = ok(w.Authenticate("successor"))
		w.equal("once its maker is gone", w.states("doc-1:1"), "pending")
	})
}

func TestReloadJudgesOpenTickets(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		for _, path := range []string{"/allow/1", "/allow/1", "/again/1", "/ask/1"} {
			ok(w.submit(w.a, post(path)))
		}
		moved := strings.Replace(baseConfig, `/allow/{id}", lane: "doc-`, `/allow/{id}", lane: "other-`, 1)
		if err := w.Reload(w.Context(), w.parse(moved)); err == nil || !strings.Contains(err.Error(), "doc-1:1,") {
			t.Fatalf("moving a dispatched ticket gave %v", err)
		}
		changed := strings.NewReplacer("allow, attempts: 2, retry_window: 2h}", "ask}", `/ask/{id}", lane: "doc-`, `/ask/{id}", lane: "other-`)
		w.check(w.Reload(w.Context(), w.parse(changed.Replace(baseConfig))))
		w.equal("tickets", w.states("doc-1:1", "doc-1:2", "doc-1:3", "doc-1:4"), "dispatched cancelled approved cancelled")
		w.equal("the reason", w.ticket("doc-1:2").Decision.Reason, "the new configuration makes its approval stricter")
	})
}

func TestGrantEndsWithItsSession(t *testing.T) {
	for how, end := range map[string]func(*world, gateway.Caller){
		"ended": func(w *world, who gateway.Caller) { w.check(w.EndSession(w.Context(), who)) },
		"gone":  func(w *world, _ gateway.Caller) { w.processGone.Store(true) },
	} {
		inWorld(t, baseConfig, func(w *world) {
			one, other := w.a, w.a
			one.Session, one.Process, other.Session = "one", &events.Process{PID: 7}, "other"
			ok(w.Approve(w.Context(), w.lead, ok(w.submit(one, post("/grant/7"))).Ref, api.Decision{}))
			for _, who := range []gateway.Caller{one, other, w.a} {
				ok(w.submit(who, post("/grant/7")))
			}
			ok(w.submit(one, post("/grant/8")))
			w.equal("same, other, no session; other parameters", w.states("doc-7:2", "doc-7:3", "doc-7:4", "doc-8:1"), "approved pending pending pending")
			end(w, one)
			ok(w.Approve(w.Context(), w.lead, "doc-8:1", api.Decision{}))
			w.equal("once "+how, w.states(ok(w.submit(one, post("/grant/7"))).Ref, ok(w.submit(one, post("/grant/8"))).Ref), "pending pending")
		})
	}
}

func TestLongRangeReleasesNoneOfItsTickets(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ok(w.submit(w.a, post("/ask/1")))
		for range 300 {
			ok(w.submit(w.a, post("/allow/1")))
		}
		long := strings.Repeat("x", api.MaxReasonBytes) // so that the range takes several commits
		w.equal("stopped", len(ok(w.CancelRange(w.Context(), w.lead, "doc-1", api.Range{From: 1, To: 300, Reason: long})).Stopped), 300)
		w.ticket("doc-1:301")
		w.equal("arrivals", w.targets.arrived("doc-1"), []arrival{{301, 1}})
	})
}

func TestOneReviewerCannotMakeAQuorum(t *testing.T) {
	inWorld(t, baseConfig+`  pair: {target: docs, match: "POST /pair", lane: pair, quorum: 2}`, func(w *world) {
		ctx := w.Context()
		created := ok(w.Authenticate(ok(w.CreateToken(ctx, w.lead, api.NewToken{Name: "created", Role: events.Reviewer})).Token))
		pair, single := ok(w.submit(w.a, post("/pair"))).Ref, ok(w.submit(w.a, post("/ask/1"))).Ref
		ok(w.Approve(ctx, w.lead, pair, api.Decision{}))
		w.equal("a second vote", status(w.Approve(ctx, created, pair, api.Decision{})), 403)
		w.equal("where one vote will do", status(w.Approve(ctx, created, single, api.Decision{})), 200)
		w.equal("taking a configured name", status(w.CreateToken(ctx, w.lead, api.NewToken{Name: "lead", Role: events.Reviewer})), 409)
	})
}

func TestRevokedAgentsCallIsNotTriedAgain(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ok(w.submit(w.a, post("/again/1")))
		w.check(w.RevokeToken(w.Context(), w.lead, "agent-a"))
		w.finish(events.Unknown)
		w.jump(time.Minute)
		w.equal("the ticket", w.states("doc-1:1"), "unknown")
		w.equal("arrivals", w.targets.arrived("doc-1"), []arrival{{1, 1}})
	})
}

package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// activity reads every page, in pages of seven.
func (w *world) activity(q api.ActivityQuery) (all []api.Event) {
	for q.Limit = 7; ; {
		page := ok(w.Activity(w.Context(), w.lead, q))
		if q.Latest {
			all = append(page.Events, all...)
		} else {
			all = append(all, page.Events...)
		}
		if q.Cursor = page.Next; q.Cursor == "" {
			return all
		}
	}
}

func TestViewsComeBackFromTheLogAlone(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.a.Session = "one"
		for i := range 60 {
			who := []gateway.Caller{w.a, w.b}[i%2]
			if ticket := ok(w.submit(who, post(fmt.Sprint("/ask/", i%3)))); i%5 > 0 {
				ok(w.Reject(w.Context(), w.lead, ticket.Ref, api.Decision{}))
			}
			w.jump(time.Duration(i%3-1) * time.Second)
		}
		views := func() []any {
			ctx, page := w.Context(), api.Page{}
			return []any{
				ok(w.Cards(ctx, w.lead, "", page)), ok(w.Lanes(ctx, w.lead, page)), ok(w.Sessions(ctx, w.lead, page)),
				ok(w.Tickets(ctx, w.b, "rejected", page)), w.activity(api.ActivityQuery{}),
			}
		}
		live := views()
		w.crash(false)
		w.start()
		w.equal("rebuilt", views(), live)

		all := w.activity(api.ActivityQuery{})
		w.equal("read backwards", w.activity(api.ActivityQuery{Latest: true}), all)
		ofB := map[string]bool{}
		want := slices.DeleteFunc(all, func(e api.Event) bool {
			ref := fmt.Sprint(e.Lane, e.Ticket)
			ofB[ref] = ofB[ref] || e.Caller == "agent-b"
			return e.Lane != "doc-1" || !ofB[ref]
		})
		w.equal("filtered", w.activity(api.ActivityQuery{Lane: "doc-1", Caller: "agent-b"}), want)
		w.equal("agent-b's tickets in doc-1, each accepted and shown, and 8 rejected", len(want), 10+10+8)
	})
}

func TestDamageStopsOneLaneUntilItIsRecovered(t *testing.T) {
	damages := map[string]func([]events.Record) []events.Record{
		"cut tail":       func(r []events.Record) []events.Record { return r[:1] },
		"dropped record": func(r []events.Record) []events.Record { return slices.Delete(r, 1, 2) },
	}
	for name, damage := range damages {
		for _, keepIndex := range []bool{true, false} {
			t.Run(fmt.Sprint(name, "/index=", keepIndex), func(t *testing.T) {
				inWorld(t, baseConfig, func(w *world) { playDamage(w, damage, keepIndex) })
			})
		}
	}
}

func playDamage(w *world, damage func([]events.Record) []events.Record, keepIndex bool) {
	for range 3 {
		ok(w.submit(w.a, post("/ask/1")))
	}
	w.pass(5 * time.Second) // for a checkpoint
	w.crash(keepIndex)
	w.log.lanes["doc-1"] = damage(w.log.lanes["doc-1"])
	w.start()
	w.equal("the damaged lane", status(w.submit(w.a, post("/allow/1"))), 503)
	w.equal("another lane", status(w.submit(w.a, post("/ask/2"))), 200)
	if why := ok(w.Lanes(w.Context(), w.lead, api.Page{})).Lanes[0].Damage; !strings.Contains(why, "doc-1") {
		w.Fatalf("the lane says %q", why)
	}
	w.equal("recovering a sound lane", status(w.Recover(w.Context(), w.lead, "doc-2", api.Recovery{Reason: "why not"})), 409)
	ok(w.Recover(w.Context(), w.lead, "doc-1", api.Recovery{Reason: "bad disk"}))
	w.equal("the next ticket", ok(w.submit(w.a, post("/allow/1"))).Ref, "doc-1:4")
	for _, keep := range []bool{true, false} {
		w.equal("tickets", w.states("doc-1:1", "doc-1:4"), "unknown approved")
		w.equal("a lost ticket", status(w.Ticket(w.Context(), w.lead, "doc-1:2", 0)), 404)
		w.crash(keep)
		w.start()
	}
	ok(w.Resolve(w.Context(), w.lead, "doc-1:1", api.Resolution{As: events.NotApplied, Reason: "checked"}))
	w.equal("once resolved", w.states("doc-1:4"), "dispatched")
}

func TestDamagedControlLaneStopsAllSending(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		token := ok(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "ci", Role: events.Agent}))
		other := ok(w.CreateToken(w.Context(), w.lead, api.NewToken{Name: "other", Role: events.Agent}))
		ref := ok(w.submit(w.a, post("/ask/1"))).Ref
		kept := len(w.log.lanes[events.ControlLane])
		w.check(w.RevokeToken(w.Context(), w.lead, "ci"))
		w.pass(5 * time.Second)
		w.crash(false)
		w.log.lanes[events.ControlLane] = w.log.lanes[events.ControlLane][:kept]
		w.start()
		ok(w.Approve(w.Context(), w.lead, ref, api.Decision{}))
		w.equal("health and the two tokens", []int{status(0, w.Health()), status(w.Authenticate(token.Token)), status(w.Authenticate(other.Token))}, []int{503, 401, 503})
		w.equal("a new call, whose number the log may have lost", status(w.submit(w.a, post("/ask/2"))), 503)
		w.crash(false) // the approval has taken the log past the mark
		w.start()
		ok(w.Recover(w.Context(), w.lead, events.ControlLane, api.Recovery{Reason: "bad disk"}))
		w.equal("the revoked token", status(w.Authenticate(token.Token)), 401)
		w.check(w.Resume(w.Context(), w.lead, "", api.Reasoned{}))
		w.equal("once resumed, as after a restore", w.states(ref), "unknown")
	})
}

func TestNothingIsSentThatTheMarkDoesNotCover(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ref := ok(w.submit(w.a, post("/ask/1"))).Ref
		w.check(w.BreakMark())
		w.equal("the approval", status(w.Approve(w.Context(), w.lead, ref, api.Decision{})), 503)
		w.pass(5 * time.Second)
		w.equal("health and arrivals", []int{status(0, w.Health()), len(w.targets.arrivals)}, []int{503, 0})
	})
}

func TestIdleLaneWakesWithItsNumbering(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ok(w.submit(w.a, post("/allow/1")))
		w.finish(events.Succeeded)
		w.pass(time.Minute)
		w.equal("its old ticket", w.states("doc-1:1"), "succeeded")
		w.equal("its next ticket", ok(w.submit(w.a, post("/allow/1"))).Ref, "doc-1:2")
	})
}

func TestAlteredIndexNeverNumbersATicket(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		ok(w.submit(w.a, post("/ask/1")))
		w.check(w.Close())
		table := ok(filepath.Glob(filepath.Join(w.options.IndexPath, "*.sst")))[0]
		altered := ok(os.ReadFile(table))
		altered[100] ^= 4
		w.check(os.WriteFile(table, altered, 0o600))
		w.start()
		w.equal("the next ticket", ok(w.submit(w.a, post("/ask/1"))).Ref, "doc-1:2")
		w.equal("the first", w.states("doc-1:1"), "pending")
	})
}

func TestRecoveryKeepsTheRevocationsThatItGivesUp(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.check(w.RevokeToken(w.Context(), w.lead, "agent-b"))
		w.pass(5 * time.Second)
		w.crash(false)
		w.log.lanes[events.ControlLane] = slices.Delete(w.log.lanes[events.ControlLane], 1, 2)
		w.start()
		w.equal("before the recovery", status(w.Authenticate("agent-b")), 401)
		ok(w.Recover(w.Context(), w.lead, events.ControlLane, api.Recovery{Reason: "bad disk"}))
		w.equal("after the recovery", status(w.Authenticate("agent-b")), 401)
		w.crash(false)
		w.start()
		w.equal("after a restart", status(w.Authenticate("agent-b")), 401)
	})
}

package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

func (w *world) ticketsOf(who gateway.Caller, state api.State) (all []api.Ticket) {
	for page := (api.Page{Limit: 4}); ; {
		list := ok(w.Tickets(w.Context(), who, state, page))
		if all, page.Cursor = append(all, list.Tickets...), list.Next; page.Cursor == "" {
			return all
		}
	}
}

func TestTicketsInAStateAreThoseOfTheWholeList(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		random, ctx := rand.New(rand.NewPCG(1, 2)), w.Context()
		for _, outcome := range []events.Outcome{events.Succeeded, events.Failed, events.Succeeded, events.Unknown} {
			ok(w.submit(w.a, post("/allow/1")))
			w.finish(outcome)
		}
		var pending []string
		for i := range 80 {
			pending = append(pending, ok(w.submit([]gateway.Caller{w.a, w.b}[i%2], post(fmt.Sprint("/ask/", 1+i%3)))).Ref)
			if pick := random.IntN(2 * len(pending)); pick < len(pending) {
				decide := []func(ref string){
					func(ref string) { ok(w.Approve(ctx, w.lead, ref, api.Decision{})) },
					func(ref string) { ok(w.Reject(ctx, w.lead, ref, api.Decision{})) },
					func(ref string) { ok(w.Cancel(ctx, w.lead, ref, api.Decision{})) },
				}
				decide[random.IntN(len(decide))](pending[pick])
				pending = slices.Delete(pending, pick, pick+1)
			}
			if i%7 == 0 {
				w.ticketsOf(w.b, "open") // writes the index
			}
		}
		all := w.ticketsOf(w.a, "")
		w.equal("tickets", len(all), 44)
		for _, state := range append(lanes.States(), "open") {
			want := slices.DeleteFunc(slices.Clone(all), func(t api.Ticket) bool { return t.State != state && (state != "open" || !t.State.Open()) })
			w.equal(string(state), w.ticketsOf(w.a, state), append([]api.Ticket(nil), want...))
		}
	})
}

func TestActivityOfAnAgentInALaneIsFoundAmongManyOthers(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		for range 3 {
			ok(w.submit(w.a, post("/ask/rare")))
			for i := range 600 {
				ok(w.submit(w.a, post("/ask/busy")))
				if i == 280 {
					ok(w.submit(w.b, post("/ask/rare")))
				}
			}
		}
		want := slices.DeleteFunc(w.activity(api.ActivityQuery{Lane: "doc-rare"}), func(e api.Event) bool { return e.Actor != "agent-a" })
		w.equal("events", len(want), 3)
		for _, latest := range []bool{false, true} {
			w.equal("filtered", w.activity(api.ActivityQuery{Lane: "doc-rare", Caller: "agent-a", Latest: latest}), want)
		}
	})
}

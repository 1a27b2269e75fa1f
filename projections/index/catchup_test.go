package index

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const smallBatch = 23

// answers asks an index all that it can tell of a history.
func (h *history) answers(x *Index) map[string]any {
	ctx, all := h.t.Context(), api.Page{Limit: api.MaxPageSize}
	found := map[string]any{
		"through": x.Through(), "active": x.Active(), "lanes": x.Lanes(access.Everything(), all), "cards": must(x.Cards(ctx, access.Everything(), "", all)),
		"sessions": must(x.Sessions(ctx, access.Everything(), all)), "activity": must(x.Activity(ctx, access.Everything(), api.ActivityQuery{Page: all})),
	}
	for n := range historyLanes {
		lane := laneName(n)
		found[lane] = []any{x.Meta(lane), x.Head(lane), x.Damage(lane), must(x.Activity(ctx, access.Everything(), api.ActivityQuery{Page: all, Lane: lane}))}
	}
	for n := range historyAgents {
		agent := agentName(n)
		found[agent] = must(x.Activity(ctx, access.Everything(), api.ActivityQuery{Page: all, Caller: agent}))
		for _, state := range append(lanes.States(), "", "open") {
			found[agent+" "+string(state)] = must(x.TicketsOf(h.keys.ActorPseudonym(agent), state, "", steps))
		}
	}
	for step := range steps {
		found[keyName(step)], _ = x.Keyed(agentName(step%historyAgents), keyName(step))
	}
	return found
}

func (h *history) compare(what string, got, want *Index) {
	h.t.Helper()
	if diff := cmp.Diff(h.answers(want), h.answers(got)); diff != "" {
		h.t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func TestARebuiltIndexEqualsOneWrittenAsEventsCame(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			h := newHistory(t, seed)
			rebuilt := h.newIndex(h.log)
			h.check(rebuilt.catchUp(t.Context(), CatchUpOptions{}, smallBatch))
			h.compare("in one run", rebuilt, h.live)

			resumed, half := h.newIndex(h.log), h.records[len(h.records)/2].ID
			h.check(resumed.catchUp(t.Context(), CatchUpOptions{Until: half}, smallBatch))
			if through := resumed.Through(); through != half {
				t.Errorf("it stopped at %s, want %s", through, half)
			}
			h.check(resumed.catchUp(t.Context(), CatchUpOptions{}, smallBatch))
			h.compare("in two runs", resumed, h.live)
		})
	}
}

func TestDamageIsNotedAlikeWhateverTheBatches(t *testing.T) {
	h, lane := newHistory(t, 0), laneName(0)
	const lost = 30
	log := tapped{h.log, func(r events.Record, yield func(events.Record, error) bool) bool {
		return r.Lane == lane && r.Position == lost || yield(r, nil)
	}}
	whole, batched := h.newIndex(log), h.newIndex(log)
	h.check(errors.Join(whole.CatchUp(t.Context(), CatchUpOptions{}), batched.catchUp(t.Context(), CatchUpOptions{}, smallBatch)))
	h.compare("in small batches", batched, whole)
	if at, damage := batched.Head(lane).Position, batched.Damage(lane); at != lost-1 || damage == nil || damage.Known != h.heads[lane].Position {
		t.Errorf("the lane is at position %d with the damage %+v", at, damage)
	}
}

func TestAFailedReadEndsTheCatchUp(t *testing.T) {
	h := newHistory(t, 0)
	failure := errors.New("the disk is away")
	x := h.newIndex(tapped{h.log, func(r events.Record, yield func(events.Record, error) bool) bool {
		if r.ID == h.records[len(h.records)-1].ID {
			return yield(events.Record{}, failure)
		}
		return yield(r, nil)
	}})
	if err := x.catchUp(t.Context(), CatchUpOptions{}, smallBatch); !errors.Is(err, failure) {
		t.Fatalf("got %v, want the log's error", err)
	}
}

package index

import (
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
)

func TestAWalkThatJumpsEqualsAPlainFilter(t *testing.T) {
	t.Parallel()
	x := newHistory(t, 1).live
	var entries []entry
	start := x.Through()
	for i := range 20_000 {
		e := entry{id: start, lane: "other", number: uint64(i + 1), kind: events.CardShown}
		e.id[5], e.id[6], e.id[7], e.id[0] = 0, byte(i>>8), byte(i), start[0]+1
		if i%997 < 3 || i > 9000 && i < 9100 {
			e.lane = "own-" + string(rune('a'+i%23))
		}
		entries = append(entries, e)
	}
	if err := x.update(func(w *writer) {
		w.lists(entries, nil)
		for _, e := range entries {
			w.put(lanesBucket, []byte(e.lane), []byte("{}"))
		}
	}); err != nil {
		t.Fatal(err)
	}
	own := access.ViewOf(&events.Token{Role: events.Reviewer, Lanes: []string{"own-*"}})
	for _, in := range []scope{{view: own}, {own, "own-c"}, {own, "other"}, {access.Everything(), "own-c"}} {
		for _, from := range []events.ID{{}, entries[9050].id} {
			for _, backwards := range []bool{false, true} {
				view(x, func(tx reader) bool {
					want := slices.DeleteFunc(slices.Collect(walk(tx, allEvents(), from, backwards)), func(e entry) bool { return !in.has(e.lane) })
					if got := slices.Collect(walkIn(tx, allEvents(), in, from, backwards)); !slices.Equal(got, want) || len(want) == 0 && in.lane != "other" {
						t.Errorf("lane %q, from %s, backwards %t: %d entries, want %d", in.lane, from, backwards, len(got), len(want))
					}
					return true
				})
			}
		}
	}
}

package index

import (
	"fmt"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
)

func TestAWalkThatJumpsEqualsAPlainFilter(t *testing.T) {
	t.Parallel()
	x := must(Open(t.TempDir(), nil, events.ID{}, nil))
	defer x.Close()
	var entries []added
	for i := range 20_000 {
		e := added{entry: entry{events.ID{1, byte(i >> 8), byte(i)}, "other", uint64(i + 1)}, kind: events.CardShown}
		if i%997 < 3 || i > 9000 && i < 9100 {
			e.lane = "own-" + string(rune('a'+i%23))
		} else if i%101 == 0 {
			e.lane = fmt.Sprint("many-", i)
		}
		entries = append(entries, e)
	}
	if err := x.update(func(w *writer) {
		w.lists(entries[:9070], nil) // so that some lanes have two chunks
		w.lists(entries[9070:], nil)
		for _, e := range entries {
			w.put(lanesBucket, []byte(e.lane), []byte("{}"))
		}
	}); err != nil {
		t.Fatal(err)
	}
	own := access.ViewOf(&events.Token{Role: events.Reviewer, Lanes: []string{"own-*"}})
	many := access.ViewOf(&events.Token{Role: events.Reviewer, Lanes: []string{"many-*"}})
	for _, in := range []scope{{view: own}, {view: many}, {own, "own-c"}, {own, "other"}, {access.Everything(), "own-c"}} {
		for _, from := range []events.ID{{}, entries[9050].id, entries[9069].id, entries[9070].id} {
			for _, backwards := range []bool{false, true} {
				view(x, func(tx reader) bool {
					want := filterEntries(entries, in, from, backwards)
					if got := slices.Collect(walkIn(tx, allEvents(), in, from, backwards)); !slices.Equal(got, want) || len(want) == 0 && in.lane != "other" {
						t.Errorf("lane %q, from %s, backwards %t: %d entries, want %d", in.lane, from, backwards, len(got), len(want))
					}
					return true
				})
			}
		}
	}
}

func filterEntries(all []added, in scope, from events.ID, backwards bool) (want []entry) {
	for i := range all {
		if e := all[i].entry; in.has(e.lane) && (from.IsZero() || e.id != from && e.id.Compare(from) < 0 == backwards) {
			want = append(want, e)
		}
	}
	if backwards {
		slices.Reverse(want)
	}
	return want
}

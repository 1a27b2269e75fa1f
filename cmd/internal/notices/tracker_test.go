package notices

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func cardAt(ref string, state api.State, changed time.Time, life time.Duration) api.Ticket {
	return api.Ticket{Ref: ref, State: state, ChangedAt: changed, ExpiresAt: changed.Add(life)}
}

func wantNotices(t *testing.T, notices []notice, want ...string) {
	t.Helper()
	var got []string
	for _, n := range notices {
		got = append(got, string(n.kind)+" "+n.Ref)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachNoticeIsGivenOnce(t *testing.T) {
	cards := newTracker(noon)
	old, held := cardAt("a:1", lanes.Pending, noon.Add(-time.Minute), time.Hour), cardAt("b:1", lanes.Unknown, noon.Add(-time.Minute), 0)
	wantNotices(t, cards.reset([]ticketSummary{summarize(&old), summarize(&held)}), "held b:1")
	wantNotices(t, cards.update([]api.Ticket{cardAt("b:1", lanes.Dispatched, noon, 0), held}))

	short, decided := cardAt("a:2", lanes.Pending, noon, 100*time.Second), cardAt("a:3", lanes.Pending, noon, time.Minute)
	wantNotices(t, cards.update([]api.Ticket{old, short, short, decided, cardAt("c:1", lanes.Approved, noon, time.Minute)}), "card a:2", "card a:3")
	decided.State = lanes.Approved
	wantNotices(t, cards.update([]api.Ticket{decided}))

	wantNotices(t, cards.expiring(noon.Add(59*time.Second)))
	wantNotices(t, cards.expiring(noon.Add(80*time.Second)), "expiring a:2")
	wantNotices(t, cards.expiring(noon.Add(81*time.Second)))

	// A gap in the feed repeats nothing, and brings what was missed.
	missed := cardAt("a:4", lanes.Pending, noon.Add(time.Minute), time.Hour)
	wantNotices(t, cards.reset([]ticketSummary{summarize(&old), summarize(&missed)}), "card a:4")
	wantNotices(t, cards.expiring(old.ExpiresAt.Add(-longestWarning)), "expiring a:1")
	if len(cards.waiting) != 2 {
		t.Errorf("%d cards are remembered, want 2", len(cards.waiting))
	}
}

func TestAReopenedCardIsToldOfAgain(t *testing.T) {
	cards := newTracker(noon)
	first := cards.update([]api.Ticket{cardAt("a:1", lanes.Pending, noon, time.Hour)})
	reopened := cardAt("a:1", lanes.Pending, noon.Add(time.Minute), time.Hour)
	reopened.Reopened = true
	again := cards.reset([]ticketSummary{summarize(&reopened)}) // its approval fell in a gap of the feed
	wantNotices(t, again, "card a:1")
	if again[0].id() == first[0].id() || again[0].headline() == first[0].headline() {
		t.Errorf("the second notice passes for the first: %s", again[0].headline())
	}
	wantNotices(t, cards.update([]api.Ticket{reopened}))
}

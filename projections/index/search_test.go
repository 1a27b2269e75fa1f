package index

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

func TestASearchInWindowsOfAnySizeEqualsAPlainFilter(t *testing.T) {
	t.Parallel()
	h := newHistory(t, 3)
	var all []*lanes.Ticket
	for _, r := range slices.Backward(h.records) {
		if r.Kind == events.Accepted {
			all = append(all, must(h.live.Ticket(t.Context(), api.Ref{Lane: r.Lane, Ticket: r.Ticket})))
		}
	}
	since, until := all[len(all)*3/4].Accepted.Time, all[len(all)/4].Accepted.Time
	for _, q := range []api.HistoryQuery{
		{}, {Lane: laneName(0)}, {Caller: agentName(1), State: lanes.Succeeded}, {State: AnyOpen, Since: since, Until: until},
		{Text: "Step-1"}, {Text: "step-", Lane: laneName(1), Caller: agentName(0)},
	} {
		want := filterPlainly(all, q)
		for i, window := range []int{1, 7, firstWindow, firstWindow} {
			h.live.log = gappedScans{h.log, []int{1, 3, 2, 1 << 30}[i]}
			var got []api.Ref
			for q.Page = (api.Page{Limit: 20}); ; {
				found := must(h.live.search(t.Context(), access.Everything(), &q, window))
				for _, t := range found.Tickets {
					got = append(got, projections.Ref(t))
				}
				if q.Cursor = found.Next; found.Next == "" {
					break
				}
			}
			if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
				t.Errorf("%+v in windows of %d, of %d tickets (-want +got):\n%s", q, window, len(want), diff)
			}
		}
	}
}

// gappedScans is a log whose scans leave out every nth record.
type gappedScans struct {
	events.Log
	nth int
}

func (l gappedScans) Scan(first, last events.ID, limit int) iter.Seq[*events.Record] {
	return func(yield func(*events.Record) bool) {
		n := 0
		for record := range l.Log.Scan(first, last, limit) {
			if n++; n%l.nth != 0 && !yield(record) {
				return
			}
		}
	}
}

func filterPlainly(all []*lanes.Ticket, q api.HistoryQuery) (want []api.Ref) {
	for _, t := range all {
		if at := t.Accepted.Time; (q.Lane == "" || q.Lane == t.Accepted.Lane) && (q.Caller == "" || q.Caller == t.Caller()) &&
			Selects(q.State, t.State) && !at.Before(q.Since) && (q.Until.IsZero() || at.Before(q.Until)) &&
			strings.Contains(t.Accepted.Reason, strings.ToLower(q.Text)) {
			want = append(want, projections.Ref(t))
		}
	}
	return want
}

func TestASearchReadsNoLaneForTicketsThatDoNotMatch(t *testing.T) {
	t.Parallel()
	h := newHistory(t, 0)
	h.live.log = tapped{h.log, func(r events.Record, _ func(events.Record, error) bool) bool {
		t.Errorf("%s was read at position %d", r.Lane, r.Position)
		return false
	}}
	s := &searcher{Index: h.live, view: access.Everything(), query: &api.HistoryQuery{Text: "nowhere"}}
	window := s.nextWindow(steps)
	h.check(s.siftWindow(t.Context(), window))
	if len(window) == 0 || slices.ContainsFunc(window, func(t examined) bool { return t.likely }) {
		t.Errorf("not all of %d tickets were ruled out", len(window))
	}
}

func TestASearchEndsWithItsContext(t *testing.T) {
	t.Parallel()
	h, reads := newHistory(t, 0), 0
	ctx, cancel := context.WithCancel(t.Context())
	h.live.log = tapped{gappedScans{h.log, 1}, func(r events.Record, yield func(events.Record, error) bool) bool {
		reads++
		cancel()
		return yield(r, nil)
	}}
	if _, err := h.live.History(ctx, access.Everything(), &api.HistoryQuery{Text: "nowhere"}); !errors.Is(err, context.Canceled) || reads != 1 {
		t.Errorf("got %v after %d records", err, reads)
	}
}

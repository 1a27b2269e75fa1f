package index

import (
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

func TestAGapIsKnownAtOnceAndAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for start := range 2 {
		x := must(Open(dir, nil, events.ID{}, nil))
		if start == 0 {
			recovered := events.Header{ID: events.ID{1}, Lane: "doc", Kind: events.Recovered, Link: 2, Position: 5}
			x.Add(lanes.NewLane("doc"), events.Hash{}, Step{Event: &events.Event{Header: recovered}})
			if x.Cut(); x.Write() != nil {
				t.Fatal("the index cannot be written")
			}
		}
		if got := x.withoutGaps("doc", []uint64{2, 3, 4, 5}); !slices.Equal(got, []uint64{2, 5}) {
			t.Errorf("start %d: positions %v are left", start, got)
		}
		x.Close()
	}
}

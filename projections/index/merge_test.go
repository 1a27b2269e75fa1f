package index

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
)

func fromTheStart(string) uint64 { return 0 }

func TestMergeKeepsTheOrderWithinItsLimit(t *testing.T) {
	h := newHistory(t, 0)
	var want []events.ID
	largest := 0
	for _, r := range h.records {
		want, largest = append(want, r.ID), max(largest, len(r.Raw))
	}
	for _, limit := range []int{0, 20_000, mergeBytes} {
		var held, most int
		log := tapped{h.log, func(r events.Record, yield func(events.Record, error) bool) bool {
			kept := yield(r, nil)
			if kept {
				held += len(r.Raw)
				most = max(most, held)
			}
			return kept
		}}
		var got []events.ID
		for next := range merge(t.Context(), log, events.ID{}, fromTheStart, limit) {
			got, held = append(got, must(next.parse()).ID), held-len(next.raw)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with a limit of %d (-want +got):\n%.1000s", limit, diff)
		}
		if most > limit+largest {
			t.Errorf("with a limit of %d it held %d bytes", limit, most)
		}
	}
}

func TestMergeYieldsARecordOutOfPlaceOnce(t *testing.T) {
	h, lane := newHistory(t, 0), laneName(0)
	for _, position := range []uint64{1, 1 << 40, math.MaxUint64} {
		stray := must(h.keys.Seal(&events.Event{Header: events.Header{Lane: lane, Position: position}}, events.Hash{}))
		log := tapped{h.log, func(r events.Record, yield func(events.Record, error) bool) bool {
			return yield(r, nil) && (r.Lane != lane || r.Position != 10 || yield(stray, nil))
		}}
		count := 0
		for range merge(t.Context(), log, events.ID{}, fromTheStart, 0) {
			if count++; count > 2*len(h.records) {
				break
			}
		}
		if count != len(h.records)+1 {
			t.Errorf("with a stray at position %d: %d records, want %d", position, count, len(h.records)+1)
		}
	}
}

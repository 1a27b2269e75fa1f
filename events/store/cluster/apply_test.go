package cluster

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// chain returns n records of a lane. No two calls give the same.
func chain(t *testing.T, n uint64) (records []events.Record) {
	var (
		keys = events.NewKeys()
		ids  events.IDSource
		hash events.Hash
	)
	for position := uint64(1); position <= n; position++ {
		now := time.Now()
		record, err := keys.Seal(&events.Event{Header: events.Header{ID: ids.Next(now), Time: now, Lane: "a", Position: position, Kind: events.CardShown}}, hash)
		if err != nil {
			t.Fatal(err)
		}
		records, hash = append(records, record), record.Hash
	}
	return records
}

func TestAReplicaTakesOnlyWhatContinuesItsLog(t *testing.T) {
	r, err := openReplica(t.Context(), t.TempDir(), slog.New(slog.DiscardHandler))
	if err == nil {
		err = r.open(t.Context(), events.ID{})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	own, other := chain(t, 6), chain(t, 6)
	for _, step := range []struct {
		name    string
		skip    uint64 // entries
		records []events.Record
		want    error
		head    uint64
	}{
		{"new records", 0, own[:3], nil, 3},
		{"the same again", 0, own[:2], nil, 3},
		{"some old and some new", 0, own[1:4], nil, 4},
		{"a gap in the lane", 0, own[5:], errBehind, 4},
		{"a gap in the stream", 1, own[4:], errBehind, 4},
		{"another history, below the head", 0, other[:2], errForeign, 4},
		{"another history, past the head", 0, other, errForeign, 4},
	} {
		err := r.apply(t.Context(), []*entry{{sequence: r.place().Applied + 1 + step.skip, records: step.records}})
		if head, _ := r.log.Load().Head(t.Context(), "a"); !errors.Is(err, step.want) || head.Hash != own[step.head-1].Hash {
			t.Errorf("%s: got %v and position %d, want %v and %d", step.name, err, head.Position, step.want, step.head)
		}
	}
}

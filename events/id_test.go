package events_test

import (
	"sync"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestIDsRiseWhateverTheClockDoes(t *testing.T) {
	var source events.IDSource
	var last events.ID
	for _, step := range []struct{ clock, stamp time.Time }{
		{noon, noon},
		{noon, noon},
		{noon.Add(-time.Hour), noon},
		{time.Time{}, noon},
		{noon.AddDate(20000, 0, 0), noon}, // past the last time that an id can hold
		{noon.Add(time.Millisecond), noon.Add(time.Millisecond)},
	} {
		id := source.Next(step.clock)
		if id.Compare(last) <= 0 {
			t.Errorf("at %v: %s follows %s", step.clock, id, last)
		}
		same(t, "time in the id", ulid.Time(id.Time()), step.stamp)
		last = id
	}
}

func TestIDsPassTheHighestStoredOne(t *testing.T) {
	stored := ulid.MustParse("01ZZZZZZZZZZZZZZZZZZZZZZZZ")
	var source events.IDSource
	source.Pass(stored)
	source.Pass(events.ID{})
	same(t, "next id", source.Next(noon).String(), "02000000000000000000000000")
}

func TestConcurrentIDsDiffer(t *testing.T) {
	var (
		source  events.IDSource
		seen    sync.Map
		writers sync.WaitGroup
	)
	for range 8 {
		writers.Go(func() {
			for range 1000 {
				if id, repeated := seen.LoadOrStore(source.Next(noon), true); repeated {
					t.Errorf("%v was handed out twice", id)
				}
			}
		})
	}
	writers.Wait()
}

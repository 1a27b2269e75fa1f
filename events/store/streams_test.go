package store

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func liveStreams(s *Store) []string {
	return slices.Sorted(slices.Values(streamNames(s.streams.broker.Load())))
}

func streamOf(t *testing.T, s *Store, lane string) jetstream.Stream {
	return logtest.Must(s.streams.broker.Load().JetStream.Stream(t.Context(), streamPrefix+lane))
}

func TestALiveLaneIsReadFromItsStream(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 30, 2000)
	logtest.Await(t, "the lane is published by itself", func() bool { return len(s.streams.read(t.Context(), "a", 30)) > 0 })
	flipIn(t, s.options, archiveFolder, want[10])
	equal(t, "lane", outline(t, s, "a", 7), "7-30")
	equal(t, "the archive was read", exists(s.path("damaged")) || len(logtest.Holders(s.path(archiveFolder), logtest.BodyOf(want[10]))) > 0, false)
}

func TestEveryLaneOfABurstGetsAStreamAndTheOldestGiveWay(t *testing.T) {
	s := stopUpkeep(open(t, Options{maxStreams: 4}))
	for i := range 5 {
		add(t, s, fmt.Sprint(i), 1, 0)
	}
	publish(s)
	equal(t, "after a burst of one too many", liveStreams(s), []string{"lane-0", "lane-1", "lane-2", "lane-3"})

	s.streams.admit.SetLimit(1e9) // as if a minute had passed
	add(t, s, "0", 1, 0)
	add(t, s, "4", 1, 0)
	publish(s)
	equal(t, "later", liveStreams(s), []string{"lane-0", "lane-2", "lane-3", "lane-4"})
	equal(t, "a lane without a stream", outline(t, s, "1", 0), "1-1")
	equal(t, "a lane with a late one", outline(t, s, "4", 0), "1-2")
}

func TestNewStreamsWaitForTheEndOfALargeBurst(t *testing.T) {
	s := stopUpkeep(open(t, Options{maxStreams: 4}))
	add(t, s, "old", 1, 0)
	publish(s)
	for i := range 10 {
		add(t, s, fmt.Sprint(i), 1, 0)
	}
	s.streams.publishWaiting(t.Context(), func() {})
	equal(t, "during the burst", liveStreams(s), []string{"lane-old"})
	publish(s)
	equal(t, "after it", liveStreams(s), []string{"lane-0", "lane-1", "lane-2", "lane-old"})
}

func TestAStreamIsBoundedAndTheArchiveAnswersForTheRest(t *testing.T) {
	s := open(t, Options{})
	want := slices.Concat(add(t, s, "a", 12, 500_000), add(t, s, "a", 1, streamBytes), add(t, s, "a", 1, 0))
	publish(s)
	state := streamOf(t, s, "a").CachedInfo().State
	if state.Bytes > streamBytes || state.Bytes < streamBytes/2 {
		t.Errorf("the stream has %d bytes", state.Bytes)
	}
	holds(t, s, want)
	equal(t, "from the stream, across a record too large for it", outline(t, s, "a", 11), "11-14")
}

func TestOnlySomeStreamsGrowLong(t *testing.T) {
	s := stopUpkeep(open(t, Options{maxStreams: longShare}))
	isLong := func(lane string, records, size int) bool {
		add(t, s, lane, records, size)
		publish(s)
		return streamOf(t, s, lane).CachedInfo().State.Bytes > shortBytes
	}
	equal(t, "the first to fill, the second, and one with a large record",
		[]bool{isLong("a", 100, 2000), isLong("b", 100, 2000), isLong("c", 1, shortBytes)}, []bool{true, false, true})
	equal(t, "the short one's lane", outline(t, s, "b", 1), "1-100")
	s.streams.drop("a")
	s.streams.drop("c")
	equal(t, "the second, once there is room", isLong("b", 100, 2000), true)
}

func TestAStreamThatIsFarBehindPassesOverWhatItWouldDrop(t *testing.T) {
	s := stopUpkeep(open(t, Options{}))
	var want []events.Record
	for range 20 {
		want = append(want, add(t, s, "a", 1, 1_100_000)...)
	}
	publish(s)
	state := streamOf(t, s, "a").CachedInfo().State
	equal(t, "messages published and kept", []uint64{state.LastSeq, state.Msgs}, []uint64{8, 3})
	holds(t, s, want)
}

func TestPublishingStopsWhenItsTimeIsUp(t *testing.T) {
	s := stopUpkeep(open(t, Options{}))
	add(t, s, "a", 1, 0)
	add(t, s, "b", 1, 0)
	ctx, cancel := context.WithCancel(t.Context())
	s.streams.publishWaiting(ctx, cancel)
	equal(t, "at first", liveStreams(s), []string{"lane-a"})
	publish(s)
	equal(t, "in the next round", liveStreams(s), []string{"lane-a", "lane-b"})
}

func TestAShortStreamIsDropped(t *testing.T) {
	s := open(t, Options{})
	var want []events.Record
	for range 3 {
		want = append(want, add(t, s, "a", 1, 0)...)
		publish(s)
	}
	logtest.Check(t, streamOf(t, s, "a").DeleteMsg(t.Context(), 2))
	holds(t, s, want)
	equal(t, "streams", liveStreams(s), nil)
}

package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

func TestIdleLaneIsArchivedAndWakes(t *testing.T) {
	s := open(t, Options{MoveAfter: time.Millisecond, IdleAfter: 20 * time.Millisecond})
	var want []events.Record
	for generation := range 2 {
		want = append(want, add(t, s, "a", 3, 0)...)
		await(t, "the lane is in the archive", func() bool {
			return len(s.archive.catalog.locations("a")) > generation && len(streamNames(t, s.options.Dir)) == 1
		})
		holds(t, s, "a", want)
	}
	want = append(want, add(t, s, "a", 3, 0)...)
	holds(t, reopen(t, s), "a", want)
}

func TestCrashWhileArchivingRepeatsNothing(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 60, 3000)
	s = reopen(t, s)
	before := crash(t, s)
	retireA(t, s)
	for name, undo := range map[string]func(dir string){
		"half copied": func(dir string) {
			edit(t, blockPath(streamFolder(dir, archiveName), 1), func(b []byte) []byte { return b[:frameLength(b)+50] })
		},
		"copied":       func(string) {},
		"half deleted": func(dir string) { check(t, os.Remove(filepath.Join(streamFolder(dir, "lane-a"), "meta.inf"))) },
	} {
		options := before
		options.Dir = cloneFolder(t, before.Dir)
		check(t, os.RemoveAll(streamFolder(options.Dir, archiveName)))
		check(t, os.CopyFS(streamFolder(options.Dir, archiveName), os.DirFS(streamFolder(s.options.Dir, archiveName))))
		undo(options.Dir)

		s := open(t, options)
		equal(t, name+": damage", hasDamage(s.Repairs()), false)
		all := slices.Concat(want, add(t, s, "a", 1, 0))
		holds(t, s, "a", all)
		move(t, s)
		retireA(t, s)
		holds(t, s, "a", all)
	}
}

func TestReadGoesOnWhenItsStreamIsReplaced(t *testing.T) {
	s := open(t, Options{})
	add(t, s, "a", 60, 3000)
	move(t, s)
	var last uint64
	for r, err := range s.Read(t.Context(), "a", 0) {
		check(t, err)
		equal(t, "position", r.Position, last+1)
		if last++; last == 1 {
			retireA(t, s)
			add(t, s, "a", 60, 3000)
			move(t, s)
		}
	}
	equal(t, "last position", last, 120)
}

func TestBurstOfLanesGoesToTheArchive(t *testing.T) {
	const workers, lanes, cachedLanes = 50, crowdedMove, 20
	s := open(t, Options{MaxStreams: 3, cachedLanes: cachedLanes})
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := worker; i < lanes; i += workers {
				name := fmt.Sprint("doc-", i)
				if err := s.Append(t.Context(), name, 0, records(name, 0, 1, 0)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	move(t, s)
	equal(t, "streams", len(streamNames(t, s.options.Dir)), 3+1)
	equal(t, "unknown lane", head(t, s, "other"), events.Head{Lane: "other"})
	equal(t, "lanes in memory", len(s.lanes), cachedLanes)
	count := 0
	for _, lane := range lanesSince(t, s, events.ID{}) {
		count += int(head(t, s, lane).Position)
	}
	equal(t, "sum of the heads", count, lanes)
}

func TestCrowdedMoveMakesNoStream(t *testing.T) {
	s := open(t, Options{})
	for i := range crowdedMove + 1 {
		add(t, s, fmt.Sprint("doc-", i), 1, 0)
	}
	move(t, s)
	equal(t, "streams", streamNames(t, s.options.Dir), []string{archiveName})
	add(t, s, "doc-7", 1, 0)
	move(t, s)
	equal(t, "streams after a quiet move", streamNames(t, s.options.Dir), []string{archiveName, "lane-doc-7"})
}

func TestLanesSinceLeavesOutUnchangedLanes(t *testing.T) {
	s := open(t, Options{MaxStreams: 1})
	add(t, s, "own", 1, 0)
	move(t, s)
	late := records("late", 0, 1, 0) // Its id is low, and it is stored last.
	since := add(t, s, "old", 1, 0)[0].ID
	move(t, s)
	add(t, s, "new", 1, 0)
	s = reopen(t, s)
	check(t, s.Append(t.Context(), "late", 0, late))
	move(t, s)
	add(t, s, "unmoved", 1, 0)
	equal(t, "since", lanesSince(t, s, since), []string{"new", "unmoved"})
	equal(t, "all", lanesSince(t, s, events.ID{}), []string{"late", "new", "old", "own", "unmoved"})
}

func TestReadBeginsAtAnyPosition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := open(t, Options{MaxStreams: 1})
	lanes := []string{"a", "b", "c"}
	for round := range 300 {
		add(t, s, lanes[round*random.IntN(3)%3], 1+random.IntN(1+round%7), 0)
		move(t, s)
		if round == 100 {
			retireA(t, s)
			add(t, s, "a", 1, 0)
			move(t, s)
		}
	}
	s = reopen(t, s)
	for _, lane := range lanes {
		last := add(t, s, lane, 3, 0)[2].Position
		for _, i := range random.Perm(int(last)) {
			var got []uint64
			for r, err := range s.Read(t.Context(), lane, uint64(i)+1) {
				check(t, err)
				if got = append(got, r.Position); len(got) == 2 {
					break
				}
			}
			equal(t, "positions in "+lane, got, []uint64{uint64(i) + 1, uint64(i) + 2}[:min(2, last-uint64(i))])
		}
	}
}

func TestFewStreamsGrowLarge(t *testing.T) {
	s := open(t, Options{})
	want := map[string][]events.Record{}
	for round, wantStreams := range []int{maxLargeStreams + 2, maxLargeStreams, maxLargeStreams} {
		for i := range maxLargeStreams + 2 {
			name := fmt.Sprint("lane", i)
			want[name] = append(want[name], add(t, s, name, 1+round%2*shortHistory, 800)...)
		}
		move(t, s)
		equal(t, "streams", len(s.streams), wantStreams)
	}
	s = reopen(t, s)
	for name, records := range want {
		holds(t, s, name, records)
	}
}

func TestFullStreamIsArchivedAndBegunAgain(t *testing.T) {
	s, h := open(t, Options{}), history{}
	for _, wantStream := range []bool{true, true, false, true} {
		h.add(t, s, "a", 1, maxStreamBytes/3)
		equal(t, "the lane has a stream", exists(streamFolder(s.options.Dir, "lane-a")), wantStream)
	}
	h.isIn(t, reopen(t, s))
}

func TestStreamOfAnySizeIsArchived(t *testing.T) {
	var free atomic.Int64
	free.Store(roomForStreams) // There is room for records, but none to archive them.
	s, h := open(t, Options{freeSpace: func(string) (int64, error) { return free.Load(), nil }}), history{}
	for range 5 {
		h.add(t, s, "a", 1, maxStreamBytes/3)
	}
	equal(t, "streams", len(s.streams), 1)
	free.Store(1 << 40)
	h.add(t, s, "a", 1, 0)
	equal(t, "streams once there is room", len(s.streams), 0)
	h.isIn(t, reopen(t, s))
}

func TestRestForgetsWhatCanBeReadAgain(t *testing.T) {
	s, h := shelved(t)
	h.isIn(t, s)
	h["unmoved"] = add(t, s, "unmoved", 1, 0)
	s.rest()
	equal(t, "lanes and messages in memory", [2]int{len(s.lanes), s.cache.Len()}, [2]int{1, 0})
	h.isIn(t, s)
	equal(t, "another rest is due", s.rested.Load(), false)
}

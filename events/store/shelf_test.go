package store

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

// blockPadding makes a record of which no block holds two.
const blockPadding = 2<<20 + 1

// history is what a test has appended, by lane.
type history map[string][]events.Record

func (h history) add(t testing.TB, s *Store, lane string, count, padding int) {
	t.Helper()
	h[lane] = append(h[lane], add(t, s, lane, count, padding)...)
	move(t, s)
}

func (h history) isIn(t testing.TB, s *Store) {
	t.Helper()
	for lane, want := range h {
		holds(t, s, lane, want)
	}
	equal(t, "lanes", lanesSince(t, s, events.ID{}), slices.Sorted(maps.Keys(h)))
	equal(t, "repairs show damage", hasDamage(s.Repairs()), false)
}

// unshelved returns a store whose archive has three blocks. Lane "a" has 40, 40 and no messages in
// them, of one record each; lane "early" is in the first block only, and "late" in the second.
func unshelved(t *testing.T) (*Store, history) {
	s, h := open(t, Options{MaxStreams: -1, smallArchive: math.MaxInt}), history{}
	for _, lane := range []string{"early", "late"} {
		h.add(t, s, "wide", 1, blockPadding)
		h.add(t, s, lane, 1, 0)
		for range 40 {
			h.add(t, s, "a", 1, 0)
		}
	}
	h.add(t, s, "wide", 1, blockPadding)
	return s, h
}

// shelved returns the same with two blocks on the shelf.
func shelved(t *testing.T) (*Store, history) {
	s, h := unshelved(t)
	shelve(t, s)
	return s, h
}

func shelve(t testing.TB, s *Store) {
	t.Helper()
	s.upkeep.Lock()
	s.options.smallArchive = 1
	s.upkeep.Unlock()
	check(t, s.shelve(t.Context()))
}

func blocksOf(t testing.TB, dir string) (shelfAndArchive [2][]int) {
	t.Helper()
	for i, folder := range []string{filepath.Join(dir, shelfFolder), streamFolder(dir, archiveName)} {
		blocks, err := listBlocks(folder)
		check(t, err)
		shelfAndArchive[i] = blocks
	}
	return shelfAndArchive
}

func firstShelved(dir string) string { return blockPath(filepath.Join(dir, shelfFolder), 1) }

func catalogPath(dir string) string { return filepath.Join(dir, shelfFolder, catalogFile) }

// closedCopy returns options for a copy of a closed store's folder.
func closedCopy(t *testing.T, s *Store) Options {
	t.Helper()
	check(t, s.Close())
	return crash(t, s)
}

func TestShelvedLanesAreReadFromAnyPosition(t *testing.T) {
	s, h := shelved(t)
	equal(t, "blocks", blocksOf(t, s.options.Dir), [2][]int{{1, 2}, {3}})
	equal(t, "lanes cataloged in memory", slices.Collect(maps.Keys(s.archive.catalog.lanes)), []string{"wide"})
	for _, step := range []func(){
		func() {},
		func() { h.add(t, s, "wide", 1, blockPadding); shelve(t, s) },
		func() { s = reopen(t, s) },
		func() { s = open(t, crash(t, s)) },
		func() { s = openCopy(t, s.options.Dir) },
	} {
		h.add(t, s, "a", 2, 0)
		step()
		h.isIn(t, s)
		for from := range h["a"] {
			equal(t, "lane", outline(t, s, "a", uint64(from)+1), fmt.Sprintf("%d-%d", from+1, len(h["a"])))
		}
	}
	equal(t, "blocks in the end", blocksOf(t, s.options.Dir), [2][]int{{1, 2, 3}, {4}})
}

func TestSmallLogHasNoShelf(t *testing.T) {
	s, h := open(t, Options{MaxStreams: -1}), history{}
	for range smallArchive {
		h.add(t, s, "wide", 1, blockPadding)
	}
	s = reopen(t, s)
	equal(t, "there is a shelf", exists(s.shelf.folder), false)
	h.add(t, s, "wide", 1, blockPadding)
	h.add(t, s, "a", 1, 0)
	await(t, "blocks are shelved", func() bool { return len(blocksOf(t, s.options.Dir)[1]) == 1 })
	h.isIn(t, s)
}

func TestStartShelvesALongArchive(t *testing.T) {
	s, h := unshelved(t)
	options := closedCopy(t, s)
	options.smallArchive = 1
	h.isIn(t, open(t, options))
	equal(t, "blocks", blocksOf(t, options.Dir), [2][]int{{1}, {2, 3}})
}

func TestCrashWhileShelvingLosesAndRepeatsNothing(t *testing.T) {
	s, h := unshelved(t)
	crashes := map[string]Options{}
	_, err := s.putOnShelf(1)
	check(t, err)
	crashes["one block linked"] = crash(t, s)
	check(t, s.shelf.add(t.Context(), []int{1}))
	_, err = s.putOnShelf(2)
	check(t, err)
	crashes["a block not cataloged"] = crash(t, s)
	check(t, s.shelf.catalog.add(&catalog{lanes: map[string]*listing{"a": {locations: s.archive.catalog.locations("a")}}}, nil))
	crashes["a block half cataloged"] = crash(t, s)
	check(t, s.shelf.add(t.Context(), []int{2}))
	crashes["cataloged"] = crash(t, s)
	crashes["half dropped"] = crash(t, s)
	check(t, os.Remove(blockPath(streamFolder(crashes["half dropped"].Dir, archiveName), 1)))
	h.isIn(t, s)

	for name, options := range crashes {
		t.Run(name, func(t *testing.T) {
			h := maps.Clone(h)
			h.isIn(t, openCopy(t, options.Dir))
			s := open(t, options)
			h.isIn(t, s)
			blocks := blocksOf(t, options.Dir)
			equal(t, "blocks", slices.Concat(blocks[:]...), []int{1, 2, 3})
			h["a"] = slices.Clip(h["a"])
			h.add(t, s, "a", 1, blockPadding)
			shelve(t, s)
			h.isIn(t, open(t, crash(t, s)))
		})
	}
}

func TestBadCatalogIsRebuilt(t *testing.T) {
	s, h := shelved(t)
	flip := func(text string, offset int) func([]byte) []byte {
		return func(b []byte) []byte {
			for rest := b; bytes.Contains(rest, []byte(text)); rest = rest[bytes.Index(rest, []byte(text))+1:] {
				rest[bytes.Index(rest, []byte(text))+offset] ^= 4
			}
			return b
		}
	}
	for name, change := range map[string]func([]byte) []byte{
		"deleted":            nil,
		"empty":              func([]byte) []byte { return nil },
		"cut":                func(b []byte) []byte { return b[:2*os.Getpagesize()] },
		"overwritten":        func(b []byte) []byte { return bytes.Repeat([]byte{7}, len(b)) },
		"zeroed":             func(b []byte) []byte { clear(b[2*os.Getpagesize():]); return b },
		"a name made lower":  flip("early\x00", 0),
		"a name made higher": flip("early\x00", 1),
		"a location":         flip("late\x00", len("late")+12),
		"an earlier page":    flip(string(pageKey("a", pageLength)), 5),
	} {
		t.Run(name, func(t *testing.T) {
			options := closedCopy(t, s)
			if change == nil {
				check(t, os.Remove(catalogPath(options.Dir)))
			} else {
				edit(t, catalogPath(options.Dir), change)
			}
			s := open(t, options)
			equal(t, "head", head(t, s, "early").Position, 1)
			h.isIn(t, s)
			check(t, s.Health())
		})
	}
}

func TestCopyIgnoresTheCatalog(t *testing.T) {
	s, h := shelved(t)
	check(t, s.shelf.catalog.add(&catalog{lanes: map[string]*listing{"forged": {locations: []location{{1, 0, 100}}}}}, nil))
	h.isIn(t, openCopy(t, s.options.Dir))
}

func TestDamageOnTheShelfIsFound(t *testing.T) {
	s, _ := shelved(t)
	inFrame := func(change func([]byte)) func([]byte) []byte {
		return func(b []byte) []byte { change(frames(b)[6]); return b }
	}
	for name, c := range map[string]struct {
		change  func([]byte) []byte
		outline string
		repairs bool
	}{
		"data":    {inFrame(flipData), "1-4 damage@5 6-80", true},
		"length":  {inFrame(func(frame []byte) { frame[2] ^= 1 }), "1-4 damage@5 6-80", true},
		"cut":     {func(b []byte) []byte { return b[:len(b)-30] }, "1-39 damage@40 41-80", true},
		"deleted": {nil, "damage@1 41-80", false},
	} {
		t.Run(name, func(t *testing.T) {
			options := closedCopy(t, s)
			if c.change == nil {
				check(t, os.Remove(firstShelved(options.Dir)))
			} else {
				edit(t, firstShelved(options.Dir), c.change)
			}
			copied := openCopy(t, options.Dir)
			equal(t, "copy", outline(t, copied, "a", 0), c.outline)
			equal(t, "the copy's repairs show damage", hasDamage(copied.Repairs()), c.repairs)

			s := open(t, options)
			for range 2 { // The second start mends what reading met.
				equal(t, "lane", outline(t, s, "a", 0), c.outline)
				equal(t, "other lane", outline(t, s, "late", 0), "1-1")
				equal(t, "a later copy's repairs", len(openCopy(t, options.Dir).Repairs()), 0)
				s = reopen(t, s)
			}
			equal(t, "evidence is kept", exists(filepath.Join(options.Dir, damagedFolder)), c.repairs)
			equal(t, "lane", outline(t, s, "a", 0), c.outline)
			equal(t, "another check is due", exists(filepath.Join(s.shelf.folder, suspectFile)), false)
		})
	}
}

func TestBlockPutBackOnTheShelfIsReadAgain(t *testing.T) {
	s, h := shelved(t)
	options, aside := closedCopy(t, s), filepath.Join(t.TempDir(), "block")
	check(t, os.Rename(firstShelved(options.Dir), aside))
	check(t, open(t, options).Close())
	check(t, os.Rename(aside, firstShelved(options.Dir)))
	h.isIn(t, open(t, options))
}

func TestDamagedBlockIsMendedAsItIsShelved(t *testing.T) {
	s, _ := unshelved(t)
	editFrame(t, s.options.Dir, archiveName, 6, flipData)
	shelve(t, s)
	equal(t, "lane", outline(t, s, "a", 0), "1-4 damage@5 6-80")
	equal(t, "repairs show damage", hasDamage(s.Repairs()), true)
}

func TestLostArchiveDoesNotReuseTheShelfsNumbers(t *testing.T) {
	s, h := shelved(t)
	h["wide"] = h["wide"][:2:2]
	for name, lose := range map[string]func(archive string) error{
		"folder": os.RemoveAll,
		"block":  func(archive string) error { return os.Remove(blockPath(archive, 3)) },
	} {
		options, h := closedCopy(t, s), maps.Clone(h)
		check(t, lose(streamFolder(options.Dir, archiveName)))
		s := open(t, options)
		equal(t, name+": repairs show damage", hasDamage(s.Repairs()), name == "folder")
		h.add(t, s, "new", 1, 0)
		h.isIn(t, reopen(t, s))
	}
}

func TestLanesSinceLeavesOutUnchangedShelvedLanes(t *testing.T) {
	s, h := shelved(t)
	equal(t, "since the first block", lanesSince(t, s, h["a"][39].ID), []string{"a", "late", "wide"})
	equal(t, "since the second", lanesSince(t, s, h["a"][79].ID), []string{"wide"})
}

func TestReadersAndCopiesSeeWholeLanesWhileBlocksAreShelved(t *testing.T) {
	s := open(t, Options{MaxStreams: -1, MoveAfter: 1, smallArchive: 1})
	var wg sync.WaitGroup
	defer wg.Wait()
	add(t, s, "a", 1, 0)
	wg.Go(func() {
		for after := uint64(1); after <= 60; after++ {
			if err := s.Append(t.Context(), "a", after, records("a", after, 1, 1<<19)); err != nil {
				t.Error(err)
				return
			}
			if got, want := outline(t, s, "a", 0), fmt.Sprintf("1-%d", after+1); got != want {
				t.Errorf("the lane holds %s, want %s", got, want)
			}
		}
	})
	for least := uint64(0); least <= 60 && !t.Failed(); {
		least = head(t, s, "a").Position
		c := openCopy(t, s.options.Dir)
		equal(t, "copy", outline(t, c, "a", 0), fmt.Sprintf("1-%d", max(least, head(t, c, "a").Position)))
		equal(t, "its repairs show damage", hasDamage(c.Repairs()), false)
		check(t, c.Close())
	}
	await(t, "blocks are shelved", func() bool { return len(blocksOf(t, s.options.Dir)[0]) > smallArchive })
}

func TestFailedRestartMakesNoLaneLookShorterOrDamaged(t *testing.T) {
	s, h := shelved(t)
	holds(t, s, "a", h["a"])
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	edit(t, blockPath(s.shelf.folder, 1), func(b []byte) []byte { return b[1:] }) // as mending moves frames
	check(t, os.Mkdir(blockPath(s.shelf.folder, 3), 0o700))
	if s.start(t.Context()) == nil {
		t.Fatal("the restart succeeded")
	}
	if h, err := s.Head(t.Context(), "unloaded"); err == nil {
		t.Errorf("half a catalog gave the head %d", h.Position)
	}
	_, err := s.shelved.read(location{1, 0, 100})
	equal(t, "a moved frame passes for damage", isDamage(err), false)
}

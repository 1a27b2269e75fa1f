package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

// homes are the two places where lane "a" can be stored. The lane "first" takes one stream.
var homes = []struct {
	stream     string
	maxStreams int
}{{"lane-a", 2}, {archiveName, 1}}

// threeMessages returns a closed folder in which lane "a" is 1-2, 3-4 and 5-6 in three messages.
func threeMessages(t *testing.T, maxStreams int) Options {
	s := open(t, Options{MaxStreams: maxStreams})
	add(t, s, "first", 1, 0)
	move(t, s)
	for range 3 {
		add(t, s, "a", 2, 0)
		move(t, s)
	}
	check(t, s.Close())
	return s.options
}

func frames(block []byte) (all [][]byte) {
	for len(block) > 0 {
		all, block = append(all, block[:frameLength(block)]), block[frameLength(block):]
	}
	return all
}

func editFrame(t *testing.T, dir, stream string, frame int, change func([]byte)) {
	folder := streamFolder(dir, stream)
	if stream == journalName {
		folder = journalFolder(dir)
	}
	edit(t, blockPath(folder, 1), func(b []byte) []byte { change(frames(b)[frame]); return b })
}

func flipData(frame []byte) { frame[len(frame)-20] ^= 1 }

func hasDamage(repairs []Repair) bool {
	return slices.ContainsFunc(repairs, func(r Repair) bool { return !r.Interrupted })
}

func TestDamagedLaneIsReadAroundAndRecovered(t *testing.T) {
	flips := map[string]func([]byte){
		"data":     flipData,
		"length":   func(frame []byte) { frame[2] ^= 1 },
		"sequence": func(frame []byte) { frame[9] ^= 1 },
	}
	for _, home := range homes {
		sound := threeMessages(t, home.maxStreams)
		for field, flip := range flips {
			for frame, want := range []struct {
				outline string
				head    uint64
			}{{"damage@1 3-6", 6}, {"1-2 damage@3 5-6", 6}, {"1-4 damage@5", 4}} {
				t.Run(fmt.Sprintf("%s/%s/%d", home.stream, field, frame), func(t *testing.T) {
					options := sound
					options.Dir = cloneFolder(t, sound.Dir)
					editFrame(t, options.Dir, home.stream, frame, flip)

					c := openCopy(t, options.Dir)
					equal(t, "copy", outline(t, c, "a", 0), want.outline)
					equal(t, "the copy's repairs show damage", hasDamage(c.Repairs()), true)

					s := open(t, options)
					equal(t, "lane", outline(t, s, "a", 0), want.outline)
					equal(t, "head", head(t, s, "a").Position, want.head)
					equal(t, "other lane", outline(t, s, "first", 0), "1-1")
					check(t, s.Append(t.Context(), "a", want.head, []events.Record{record("a", 9, events.Recovered, 0)}))
					move(t, s)
					c = openCopy(t, options.Dir)
					equal(t, "copy after recovery", outline(t, c, "a", 0), want.outline+" 9-9")
					equal(t, "its repairs", len(c.Repairs()), 0)

					// JetStream would now cut the block at the damage, and the recovery with it.
					s = open(t, crash(t, s))
					equal(t, "lane after a kill", outline(t, s, "a", 0), want.outline+" 9-9")
					equal(t, "from the recovery", outline(t, s, "a", 9), "9-9")
					equal(t, "from beyond it", outline(t, s, "a", 10), "")
				})
			}
		}
	}
}

func TestEveryFlippedBitInABlockIsFound(t *testing.T) {
	for _, home := range homes {
		block, err := os.ReadFile(blockPath(streamFolder(threeMessages(t, home.maxStreams).Dir, home.stream), 1))
		check(t, err)
		f, frame := newFramer(home.stream, 1), frames(block)[2]
		equal(t, "sound length", f.soundLength(frame), len(frame))
		for bit := range 8 * len(frame) {
			frame[bit/8] ^= 1 << (bit % 8)
			if f.soundLength(frame) != 0 || isTorn(f, frame) {
				t.Errorf("%s: bit %d of byte %d passes for sound or torn", home.stream, bit%8, bit/8)
			}
			frame[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestArchivedLaneWithNothingReadableIsNotTakenForNew(t *testing.T) {
	s := open(t, Options{})
	add(t, s, "a", 2, 0)
	move(t, s)
	retireA(t, s)
	check(t, s.Close())
	editFrame(t, s.options.Dir, archiveName, 0, flipData)
	for range 2 { // The second start mends the block.
		s = reopen(t, s)
		equal(t, "lanes", lanesSince(t, s, events.ID{}), []string{"a"})
		equal(t, "lane", outline(t, s, "a", 0), "damage@1")
	}
}

func TestMissingMessageIsAHole(t *testing.T) {
	for _, home := range homes {
		for frame, want := range map[int]string{0: "damage@1 3-6", 1: "1-2 damage@3 5-6"} {
			options := threeMessages(t, home.maxStreams)
			edit(t, blockPath(streamFolder(options.Dir, home.stream), 1), func(b []byte) []byte {
				return bytes.Join(slices.Delete(frames(b), frame, frame+1), nil)
			})
			equal(t, home.stream+" in a copy", outline(t, openCopy(t, options.Dir), "a", 0), want)
			equal(t, home.stream, outline(t, open(t, options), "a", 0), want)
		}
	}
}

func TestCutStreamEndsInDamage(t *testing.T) {
	options := threeMessages(t, 2)
	edit(t, blockPath(streamFolder(options.Dir, "lane-a"), 1), func(b []byte) []byte { return b[:len(b)-30] })
	equal(t, "lane", outline(t, open(t, options), "a", 0), "1-4 damage@5")
}

func TestBadMetadataLosesNothingAndIsReported(t *testing.T) {
	for _, home := range homes {
		options := threeMessages(t, home.maxStreams)
		edit(t, filepath.Join(streamFolder(options.Dir, home.stream), "meta.inf"), func(b []byte) []byte { b[5] ^= 1; return b })
		for _, s := range []*Store{openCopy(t, options.Dir), open(t, options)} {
			equal(t, "lane", outline(t, s, "a", 0), "1-6")
			equal(t, "repairs show damage", hasDamage(s.Repairs()), true)
		}
	}
}

func TestTornLastWriteIsDropped(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 2, 0)
	add(t, s, "a", 2, 2000)
	for name, tear := range map[string]func([]byte) []byte{
		"in the data":      func(b []byte) []byte { return b[:len(b)-100] },
		"in the head":      func(b []byte) []byte { return b[:frameLength(b)+10] },
		"unwritten sector": func(b []byte) []byte { clear(b[2048:2560]); return b },
	} {
		options := crash(t, s)
		edit(t, blockPath(journalFolder(options.Dir), 1), tear)
		s := open(t, options)
		equal(t, name+": repairs", len(s.Repairs()), 1)
		equal(t, name+": damage", hasDamage(s.Repairs()), false)
		more := add(t, s, "a", 1, 0)
		holds(t, reopen(t, s), "a", slices.Concat(want, more))
	}
}

func TestJournalMakesUpForAnInterruptedMove(t *testing.T) {
	for _, home := range homes {
		s := open(t, threeMessages(t, home.maxStreams))
		add(t, s, "a", 60, 3000)
		killed := moveAndCrash(t, s)
		for name, change := range map[string]func([]byte) []byte{
			"between messages": func(b []byte) []byte { return bytes.Join(frames(b)[:4], nil) },
			"inside a message": func(b []byte) []byte { return b[:len(b)-100] },
		} {
			options := killed
			options.Dir = cloneFolder(t, killed.Dir)
			edit(t, blockPath(streamFolder(options.Dir, home.stream), 1), change)
			equal(t, home.stream+" "+name, outline(t, reopen(t, open(t, options)), "a", 0), "1-66")
		}
	}
}

func TestDamagedJournalStopsOpenUntilTheLossIsAccepted(t *testing.T) {
	s := open(t, Options{})
	for range 3 {
		add(t, s, "a", 2, 0)
	}
	withoutSecondFrame := func(b []byte) []byte { return bytes.Join(slices.Delete(frames(b), 1, 2), nil) }
	for _, c := range []struct {
		want   string
		damage func(dir string)
	}{
		{"damage@1 3-6", func(dir string) { editFrame(t, dir, journalName, 0, flipData) }},
		{"1-2 damage@3 5-6", func(dir string) { editFrame(t, dir, journalName, 1, flipData) }},
		{"1-2 damage@3 5-6", func(dir string) { edit(t, blockPath(journalFolder(dir), 1), withoutSecondFrame) }},
		{"1-4", func(dir string) { editFrame(t, dir, journalName, 2, flipData) }},
		{"", func(dir string) { check(t, os.RemoveAll(journalFolder(dir))) }},
	} {
		options := crash(t, s)
		c.damage(options.Dir)
		for range 2 {
			equal(t, "a copy's repairs show damage", hasDamage(openCopy(t, options.Dir).Repairs()), true)
			if _, err := Open(t.Context(), options); !errors.Is(err, ErrJournalDamaged) {
				t.Fatalf("got %v, want a damaged journal", err)
			}
		}
		marker := filepath.Join(options.Dir, RestoredFile)
		check(t, os.WriteFile(marker, nil, 0o600))
		accepted := open(t, options)
		check(t, os.Remove(marker))
		more := add(t, accepted, "b", 1, 0)
		accepted = open(t, crash(t, accepted))
		equal(t, "lane", outline(t, accepted, "a", 0), c.want)
		holds(t, accepted, "b", more)
	}
}

func TestOpenCopyChangesNothing(t *testing.T) {
	dir := threeMessages(t, 2).Dir
	editFrame(t, dir, "lane-a", 1, flipData)
	contents := func() map[string]string {
		files := map[string]string{}
		check(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
			data, _ := os.ReadFile(path) // A folder counts by its name.
			files[path] = string(data)
			return err
		}))
		return files
	}
	before := contents()
	c := openCopy(t, dir)
	equal(t, "lane", outline(t, c, "a", 0), "1-2 damage@3 5-6")
	equal(t, "repaired lane", c.Repairs()[0].Lane, "a")
	if err := c.Append(t.Context(), "b", 0, records("b", 0, 1, 0)); !errors.Is(err, ErrClosed) {
		t.Errorf("Append to a copy: got %v", err)
	}
	check(t, c.Close())
	equal(t, "source", contents(), before)
	equal(t, "the copy is left behind", exists(c.options.Dir), false)
}

package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func commitOf(sequence uint64, records []events.Record) broker.Message {
	c := archive.Commit{Sequence: sequence, Appends: [][]events.Record{records}}
	return broker.Message{Sequence: sequence, Data: c.AppendTo(nil)}
}

func firstSegment(options Options) string {
	return archive.SegmentPath(filepath.Join(options.Dir, archiveFolder), 1)
}

// fill gives three lanes some appends each, and signs.
func fill(t *testing.T, s *Store, rounds int) (lanes [3][]events.Record) {
	for range rounds {
		for i := range lanes {
			lanes[i] = append(lanes[i], add(t, s, fmt.Sprint("lane", i), 2, 100)...)
		}
	}
	sign(t, s)
	publish(s)
	return lanes
}

func TestDamageToAnyOneFileLosesNothingThatIsInAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	harms := map[string]func([]byte) []byte{
		"a flipped bit": func(b []byte) []byte { b[random.IntN(len(b))] ^= 1 << random.IntN(8); return b },
		"a cut tail":    func(b []byte) []byte { return b[:random.IntN(len(b))] },
	}
	for _, end := range []string{"a stop", "a kill"} {
		s := open(t, Options{})
		lanes, id, left := fill(t, s, 3), s.LogID(), s.options
		if end == "a kill" {
			left = kill(t, s)
		}
		logtest.Check(t, s.Close())
		if !running().sameBoot() && end == "a kill" {
			continue // Only Linux tells a kill from a power cut.
		}
		for _, file := range logtest.Files(left.Dir) {
			for round := range 2 * roundsFor(file) {
				name := []string{"a flipped bit", "a cut tail"}[round%2]
				options := clone(t, left)
				edit(t, filepath.Join(options.Dir, file), harms[name])
				s := open(t, options)
				note, signer, err := s.LoadCheckpoint()
				if err == nil {
					_, err = events.OpenCheckpoint(note, signer)
				}
				if err != nil || isRestored(s) || s.LogID() != id || !has(t, s, lanes[0]) || !has(t, s, lanes[1]) || !has(t, s, lanes[2]) {
					t.Errorf("%s in %s after %s: checkpoint %v, restored %v, lane0 %s", name, file, end, err, isRestored(s), outline(t, s, "lane0", 0))
				}
				logtest.Check(t, s.Close())
			}
		}
	}
}

// roundsFor spends most tries on the files that hold records. One lane's stream stands for all.
func roundsFor(file string) int {
	switch {
	case strings.HasSuffix(file, ".segment") || strings.HasPrefix(file, commitsFolder) && strings.HasSuffix(file, ".blk"):
		return 4
	case strings.Contains(file, "lane-") && !strings.Contains(file, "lane0"):
		return 0
	default:
		return 1
	}
}

func TestDamageWithNoOtherCopyCostsOneAppend(t *testing.T) {
	for name, segmentBytes := range map[string]int{"in the last segment": 0, "in a full segment": 2000} {
		t.Run(name, func(t *testing.T) {
			s := open(t, Options{segmentBytes: segmentBytes})
			lanes := fill(t, s, 4)
			logtest.Check(t, s.Maintain(t.Context()))
			s = reopen(t, s)
			logtest.Check(t, s.streams.dropLastRun())
			options := kill(t, s)
			flipIn(t, options, archiveFolder, lanes[1][2])
			equal(t, "flaws", len(openReadOnly(t, options.Dir).Flaws), 1)

			s = open(t, options)
			equal(t, "the damaged lane", outline(t, s, "lane1", 0), "1-2 damage@3 5-8")
			holds(t, s, lanes[0])
			holds(t, s, lanes[2])
			equal(t, "restored, lost", []bool{isRestored(s), s.Lost()}, []bool{false, true})
			equal(t, "copies of the intact record of that append", len(logtest.Holders(s.path(archive.DamagedFolder), lanes[1][3].Raw)), 1)
			equal(t, "flaws after the repair", openReadOnly(t, options.Dir).Flaws, nil)
		})
	}
}

func TestDamageWhileRunningIsRepairedFromTheCommits(t *testing.T) {
	s := stopUpkeep(open(t, Options{}))
	lanes := fill(t, s, 2)
	s.streams.drop("lane1")
	flipIn(t, s.options, archiveFolder, lanes[1][2])
	holds(t, s, lanes[1])
	lanes[1] = append(lanes[1], add(t, s, "lane1", 1, 0)...)
	holds(t, openReadOnly(t, s.options.Dir), lanes[1])
}

func TestAFullSegmentIsRepairedFromTheLanesStreams(t *testing.T) {
	ends := map[string]func(*Store) Options{
		"while running": func(s *Store) Options { return s.options },
		"after a stop":  func(s *Store) Options { logtest.Check(t, s.Close()); return s.options },
		"after a kill":  func(s *Store) Options { return kill(t, s) },
	}
	harms := map[string]func(segment []byte, r events.Record) []byte{
		"a flipped bit":         func(b []byte, r events.Record) []byte { b[bytes.Index(b, r.Raw)] ^= 1; return b },
		"a cut tail":            func(b []byte, r events.Record) []byte { return b[:bytes.Index(b, r.Raw)+20] },
		"a cut between commits": func(b []byte, r events.Record) []byte { return b[:bytes.Index(b, r.Raw)-5] },
	}
	for when, end := range ends {
		for what, harm := range harms {
			s := stopUpkeep(open(t, Options{segmentBytes: 4000}))
			lanes := fill(t, s, 4)
			logtest.Check(t, errors.Join(s.Maintain(t.Context()), s.trim(t.Context(), s.archive.Settled())))
			options := end(s)
			edit(t, firstSegment(options), func(b []byte) []byte { return harm(b, lanes[1][0]) })
			if when != "while running" {
				s = open(t, options)
			}
			for _, lane := range lanes {
				if !has(t, s.archive, lane) {
					t.Errorf("%s %s: %s holds %s", what, when, lane[0].Lane, outline(t, s.archive, lane[0].Lane, 0))
				}
			}
			equal(t, "flaws after the repair", openReadOnly(t, options.Dir).Flaws, nil)
			logtest.Check(t, s.Close())
		}
	}
}

func TestAStreamThatBreaksTheChainRepairsNothing(t *testing.T) {
	s := stopUpkeep(open(t, Options{segmentBytes: 4000}))
	lanes := fill(t, s, 4)
	logtest.Check(t, errors.Join(s.Maintain(t.Context()), s.trim(t.Context(), s.archive.Settled()), streamOf(t, s, "lane1").Purge(t.Context())))
	forged := records("lane1", 2, 2, 100)
	logtest.Must(s.streams.broker.Load().JetStream.Publish(t.Context(), "lane-lane1", slices.Concat(forged[0].Raw, forged[1].Raw)))
	flipIn(t, s.options, archiveFolder, lanes[1][2])
	equal(t, "the lane", outline(t, s.archive, "lane1", 0), "1-2 damage@3 5-8")
}

func TestAfterAPowerCut(t *testing.T) {
	loseArchived := func(options Options, size int) {
		edit(t, firstSegment(options), func(b []byte) []byte { return b[:size] })
	}
	for name, c := range map[string]struct {
		harm     func(options Options, signedSize int, last events.Record)
		want     string
		restored bool
	}{
		"the archive's unsynced end is gone": {func(o Options, size int, _ events.Record) { loseArchived(o, size) }, "1-6", false},
		"a frame's first bytes are in a lost sector": {func(o Options, size int, _ events.Record) {
			edit(t, firstSegment(o), func(b []byte) []byte { clear(b[size : size+3]); return b })
		}, "1-6", false},
		"the commits are cut": {func(o Options, _ int, last events.Record) { flipIn(t, o, commitsFolder, last) }, "1-6", true},
		"the commits are gone": {func(o Options, size int, _ events.Record) {
			loseArchived(o, size)
			logtest.Check(t, os.RemoveAll(filepath.Join(o.Dir, commitsFolder)))
		}, "1-2", true},
		"both copies of an unsigned append are damaged": {func(o Options, _ int, last events.Record) {
			flipIn(t, o, commitsFolder, last)
			flipIn(t, o, archiveFolder, last)
		}, "1-4", true},
	} {
		s := open(t, Options{})
		fill(t, s, 1)
		size := int(logtest.Must(os.Stat(firstSegment(s.options))).Size())
		add(t, s, "lane0", 2, 0)
		last := add(t, s, "lane0", 2, 0)[1]
		options := kill(t, s)
		reboot(t, options)
		c.harm(options, size, last)
		s = open(t, options)
		equal(t, name, []any{outline(t, s, "lane0", 0), isRestored(s)}, []any{c.want, c.restored})
	}
}

func TestAnArchiveThatIsCutAfterAStopCountsAsRestored(t *testing.T) {
	s := open(t, Options{})
	fill(t, s, 1)
	size := logtest.Must(os.Stat(firstSegment(s.options))).Size()
	add(t, s, "lane0", 1, 0)
	s = reopen(t, s)
	logtest.Check(t, s.Close())
	logtest.Check(t, os.Truncate(firstSegment(s.options), size))
	equal(t, "flaws", len(openReadOnly(t, s.options.Dir).Flaws), 1)
	equal(t, "restored", isRestored(open(t, s.options)), true)
}

package archive

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

// model is an archive and what it should hold.
type model struct {
	*Archive
	t       testing.TB
	options Options
	lanes   map[string][]events.Record
	commits []*Commit
}

func newModel(t testing.TB, segmentBytes int) *model {
	m := &model{t: t, lanes: map[string][]events.Record{}}
	m.options = Options{Dir: filepath.Join(t.TempDir(), "archive"), Log: logtest.NewID(), SegmentBytes: segmentBytes}
	m.open()
	t.Cleanup(func() { m.Close() })
	return m
}

func (m *model) open() { m.Archive = logtest.Must(Open(m.t.Context(), m.options)) }

func (m *model) add(lane string, count int) {
	held := len(m.lanes[lane])
	for i := range count {
		m.lanes[lane] = append(m.lanes[lane], logtest.Record(lane, uint64(held+i+1), events.Accepted, 8))
	}
	m.commit(&Commit{Appends: [][]events.Record{slices.Clone(m.lanes[lane][held:])}})
}

func (m *model) commit(c *Commit) {
	c.Sequence, m.commits = uint64(len(m.commits)+1), append(m.commits, c)
	logtest.Check(m.t, m.Append(c))
}

func (m *model) maintain() { logtest.Must(m.Maintain(m.t.Context())) }

func (m *model) read(lane string, from uint64) (records []events.Record, holes int) {
	for record, err := range m.Read(m.t.Context(), lane, from) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			holes++
			continue
		}
		logtest.Check(m.t, err)
		records = append(records, record)
	}
	return records, holes
}

func (m *model) holds(lane string, from int) bool {
	got, holes := m.read(lane, uint64(from))
	want := m.lanes[lane][min(max(from, 1)-1, len(m.lanes[lane])):]
	return holes == 0 && logtest.SameRecords(got, want)
}

func (m *model) wantAll(when string) {
	m.t.Helper()
	for lane, records := range m.lanes {
		if !m.holds(lane, 0) || logtest.Must(m.Head(m.t.Context(), lane)) != records[len(records)-1].Head() {
			m.t.Fatalf("%s, lane %s is not what was appended", when, lane)
		}
	}
}

func TestTheArchiveAgreesWithAModel(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), newModel(t, 40_000)
	for step := range 4000 {
		lane := strings.Repeat("a", 1+random.IntN(1+random.IntN(1+random.IntN(9)))) // One is busy, and each is a prefix of the next.
		held := m.lanes[lane]
		switch n := random.IntN(400); {
		case n == 0:
			logtest.Check(t, m.Close())
			m.open()
		case n < 4:
			m.maintain()
		case n < 6 && len(held) > 0:
			i := random.IntN(len(held))
			m.commit(&Commit{Erasures: map[string][]events.Erasure{lane: {{Position: uint64(i + 1), By: 1 << 20}}}})
			m.maintain()
			held[i] = held[i].Erase(1 << 20)
		case n < 30:
			if from := random.IntN(len(held) + 3); !m.holds(lane, from) {
				t.Fatalf("step %d: lane %s is wrong from position %d", step, lane, from)
			}
		case n < 40 && len(held) > 0:
			since := held[len(held)-1-random.IntN(min(len(held), 50))].ID
			names := logtest.Must(m.Lanes(t.Context(), since))
			for name, records := range m.lanes {
				if records[len(records)-1].ID.Compare(since) > 0 && !slices.Contains(names, name) {
					t.Fatalf("step %d: Lanes gives %q, without %s", step, names, name)
				}
			}
		default:
			if got := logtest.Must(m.Position(lane)); got != uint64(len(held)) {
				t.Fatalf("step %d: lane %s is at %d, want %d", step, lane, got, len(held))
			}
			m.add(lane, 1+random.IntN(2)*random.IntN(2))
		}
	}
	m.wantAll("at the end")
	logtest.Check(t, m.Close())
	m.options.ReadOnly = true
	m.open()
	m.wantAll("read-only")
}

func TestLanesLeavesOutThoseOfOlderSegments(t *testing.T) {
	m := newModel(t, 1)
	for i := range 10 {
		m.add(fmt.Sprint(i), 1)
	}
	m.maintain()
	if got := logtest.Must(m.Lanes(t.Context(), m.lanes["7"][0].ID)); !slices.Equal(got, []string{"8", "9"}) {
		t.Errorf("got %q", got)
	}
}

func TestADamagedCatalogIsRebuilt(t *testing.T) {
	random, m := rand.New(rand.NewPCG(3, 4)), newModel(t, 4000)
	for i := range 200 {
		m.add(fmt.Sprint("lane", i%40), 1)
	}
	m.maintain()
	for round := range 40 {
		logtest.Check(t, m.Close())
		paths := slices.DeleteFunc(logtest.Must(filepath.Glob(filepath.Join(m.options.Dir, catalogName, "*"))), func(path string) bool {
			return logtest.Must(os.Stat(path)).Size() == 0
		})
		path := paths[random.IntN(len(paths))]
		data := logtest.Must(os.ReadFile(path))
		if at := random.IntN(len(data)); round%2 == 0 {
			data[at] ^= 1 << random.IntN(8)
		} else {
			data = data[:at]
		}
		logtest.Check(t, os.WriteFile(path, data, 0o600))
		m.open()
		m.wantAll(fmt.Sprintf("in round %d, with %s damaged", round, filepath.Base(path)))
	}
}

func TestEveryFlippedBitIsFoundAndCostsAtMostOneAppend(t *testing.T) {
	m := newModel(t, 0)
	for _, lane := range []string{"a", "b", "a"} {
		m.add(lane, 1)
	}
	logtest.Check(t, m.Close())
	path := SegmentPath(m.options.Dir, 1)
	sound := logtest.Must(os.ReadFile(path))
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		c := logtest.Must(scan(1, flipped, 0))
		if flaws := flawsOf(c, true); len(flaws) != 1 || flaws[0].Interrupted {
			t.Fatalf("byte %d: got the flaws %v", i, flaws)
		}
		m.Archive.options.Recall = func(after uint64) []*Commit { return m.commits[after:] }
		c.sequence = 3
		if again := logtest.Must(scan(1, logtest.Must(m.repaired(c, flipped, 0, true)), 0)); !again.isSound() || len(again.lanes["a"].frames) != 2 || again.lanes["b"] == nil || again.sequence != 3 {
			t.Fatalf("byte %d: with the commits at hand, the repair gives %+v", i, again.segment)
		}
		appends := 0
		for _, r := range c.lanes {
			appends += len(r.frames)
		}
		if appends < 2 {
			t.Fatalf("byte %d: %d appends are left", i, appends)
		}
	}
}

func TestAMissingSegmentIsAHole(t *testing.T) {
	m := newModel(t, 1)
	for range 4 {
		m.add("a", 1)
	}
	m.maintain()
	logtest.Check(t, m.Close())
	logtest.Check(t, os.Remove(SegmentPath(m.options.Dir, 3)))
	m.open()
	if records, holes := m.read("a", 0); len(records) != 3 || holes != 1 {
		t.Errorf("got %d records and %d holes", len(records), holes)
	}
}

func TestASegmentOfALaterFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	later := appendFrame(nil, aboutFrame, func(b []byte) []byte { return append(b, `{"format":2}`...) })
	logtest.Check(t, os.WriteFile(SegmentPath(dir, 1), later, 0o600))
	if _, err := Open(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "newer inturn") {
		t.Errorf("got %v", err)
	}
}

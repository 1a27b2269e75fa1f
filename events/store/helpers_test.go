package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/inturn-gateway/inturn/events"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	keys = events.NewKeys()
	ids  events.IDSource
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// open opens a store that, unless told otherwise, moves records only when the test does.
func open(t testing.TB, options Options) *Store {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	if options.MoveAfter == 0 {
		options.MoveAfter = time.Hour
	}
	s, err := Open(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func reopen(t testing.TB, s *Store) *Store {
	t.Helper()
	check(t, s.Close())
	return open(t, s.options)
}

func openCopy(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := OpenCopy(t.Context(), dir)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// crash returns options for a copy of the folder as a kill at this moment would leave it.
func crash(t testing.TB, s *Store) Options {
	t.Helper()
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	options := s.options
	options.Dir = cloneFolder(t, options.Dir)
	return options
}

func cloneFolder(t testing.TB, dir string) string {
	t.Helper()
	clone := t.TempDir()
	check(t, os.CopyFS(clone, os.DirFS(dir)))
	return clone
}

func record(lane string, position uint64, kind events.Kind, padding int) events.Record {
	now := time.Now()
	r, err := keys.Seal(&events.Event{Header: events.Header{
		ID: ids.Next(now), Lane: lane, Position: position, Time: now, Kind: kind,
		Public: []byte(strings.Repeat("x", padding)),
	}}, events.Hash{})
	if err != nil {
		panic(err)
	}
	return r
}

func records(lane string, after uint64, count, padding int) []events.Record {
	rs := make([]events.Record, count)
	for i := range rs {
		rs[i] = record(lane, after+uint64(i)+1, events.Accepted, padding)
	}
	return rs
}

// add appends records at the head of a lane.
func add(t testing.TB, s *Store, lane string, count, padding int) []events.Record {
	t.Helper()
	after := head(t, s, lane).Position
	rs := records(lane, after, count, padding)
	check(t, s.Append(t.Context(), lane, after, rs))
	return rs
}

func head(t testing.TB, s *Store, lane string) events.Head {
	t.Helper()
	h, err := s.Head(t.Context(), lane)
	check(t, err)
	return h
}

func move(t testing.TB, s *Store) {
	t.Helper()
	check(t, s.moveBacklog(t.Context()))
}

// retireA archives the lane "a".
func retireA(t testing.TB, s *Store) {
	t.Helper()
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	check(t, s.retire(t.Context(), "a", s.streams["a"]))
}

// outline describes what Read yields, as in "1-4 damage@5 9-12".
func outline(t testing.TB, s *Store, lane string, from uint64) string {
	t.Helper()
	var words []string
	var first, last uint64
	for r, err := range s.Read(t.Context(), lane, from) {
		if damage, ok := errors.AsType[*events.DamageError](err); ok {
			words, first = append(words, fmt.Sprintf("damage@%d", damage.Position)), 0
			continue
		}
		check(t, err)
		if first == 0 || r.Position != last+1 {
			words, first = append(words, ""), r.Position
		}
		last = r.Position
		words[len(words)-1] = fmt.Sprintf("%d-%d", first, last)
	}
	return strings.Join(words, " ")
}

// holds checks that a lane is exactly these records.
func holds(t testing.TB, s *Store, lane string, want []events.Record) {
	t.Helper()
	var got []events.Record
	for r, err := range s.Read(t.Context(), lane, 0) {
		check(t, err)
		got = append(got, r)
	}
	if !slices.EqualFunc(got, want, func(a, b events.Record) bool { return slices.Equal(a.Raw, b.Raw) }) {
		t.Fatalf("lane %s holds %s, want the %d records appended", lane, outline(t, s, lane, 0), len(want))
	}
	equal(t, "head", head(t, s, lane), want[len(want)-1].Head())
}

func lanesSince(t testing.TB, s *Store, since events.ID) []string {
	t.Helper()
	names, err := s.Lanes(t.Context(), since)
	check(t, err)
	return names
}

// moveAndCrash returns options for the folder as a kill just before the journal's trim would leave it.
func moveAndCrash(t testing.TB, s *Store) Options {
	t.Helper()
	before := crash(t, s)
	move(t, s)
	after := crash(t, s)
	check(t, os.CopyFS(journalFolder(after.Dir), os.DirFS(journalFolder(before.Dir))))
	return after
}

func streamNames(t testing.TB, dir string) []string {
	t.Helper()
	names, err := listStreams(dir)
	check(t, err)
	return names
}

// edit rewrites a file.
func edit(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, change(data), 0o600))
}

func await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for tick := time.Tick(2 * time.Millisecond); !condition(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

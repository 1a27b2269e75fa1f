package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func open(t testing.TB, options Options) *Store {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	s, err := Open(t.Context(), options)
	logtest.Check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func reopen(t testing.TB, s *Store) *Store {
	t.Helper()
	logtest.Check(t, s.Close())
	return open(t, s.options)
}

func openReadOnly(t testing.TB, dir string) *ReadOnly {
	t.Helper()
	r, err := OpenReadOnly(t.Context(), dir)
	logtest.Check(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

// stopUpkeep ends the store's background work, which would race with a test that does it by hand.
func stopUpkeep(s *Store) *Store {
	s.stop()
	s.running.Wait()
	return s
}

// kill closes a store, and returns options for a copy of its folder as a kill would have left it.
func kill(t testing.TB, s *Store) Options {
	t.Helper()
	stopUpkeep(s)
	options := clone(t, s.options)
	logtest.Check(t, s.Close())
	return options
}

func clone(t testing.TB, options Options) Options {
	t.Helper()
	for from := options.Dir; ; { // JetStream and the catalog may rename a file meanwhile.
		options.Dir = t.TempDir()
		if err := os.CopyFS(options.Dir, os.DirFS(from)); !errors.Is(err, fs.ErrNotExist) {
			logtest.Check(t, err)
			return options
		}
	}
}

// reboot makes a killed folder look as it does after a power cut.
func reboot(t testing.TB, options Options) {
	logtest.Check(t, writeState(options.Dir, state{boot: "an-earlier-one"}))
}

func records(lane string, after uint64, count, padding int) []events.Record {
	return recordsAfter(events.Head{Lane: lane, Position: after}, count, padding)
}

func recordsAfter(head events.Head, count, padding int) []events.Record {
	rs := make([]events.Record, count)
	for i := range rs {
		rs[i] = logtest.RecordAfter(head, events.Accepted, padding)
		head = rs[i].Head()
	}
	return rs
}

// add appends records to the chain of a lane.
func add(t testing.TB, s *Store, lane string, count, padding int) []events.Record {
	t.Helper()
	head := logtest.Must(s.Head(t.Context(), lane))
	if head.Position == 0 {
		head = events.Origin(s.LogID(), lane)
	}
	rs := recordsAfter(head, count, padding)
	logtest.Check(t, s.Append(t.Context(), lane, head.Position, rs))
	return rs
}

// sign does what the gateway's checkpoint does, as far as the store can tell.
func sign(t testing.TB, s *Store) {
	t.Helper()
	after := logtest.Must(s.Head(t.Context(), events.ControlLane)).Position
	r := logtest.Record(events.ControlLane, after+1, events.Checkpointed, 0)
	logtest.Check(t, s.Append(t.Context(), r.Lane, after, []events.Record{r}))
	logtest.Check(t, s.SaveCheckpoint(logtest.Keys.Sign(events.Checkpoint{Log: s.LogID(), Position: r.Position, Hash: r.Hash}), logtest.Keys.Signer()))
}

// publish brings the lanes' streams up to date, also if the store has just begun to.
func publish(s *Store) {
	for waits := true; waits; {
		s.streams.publishWaiting(context.Background(), func() {})
		s.streams.publishing.Lock()
		s.streams.mu.Lock()
		waits = slices.ContainsFunc(s.streams.live.Values(), func(st *laneStream) bool { return st.waits })
		s.streams.mu.Unlock()
		s.streams.publishing.Unlock()
	}
}

// outline describes what Read yields, as in "1-4 damage@5 9-12".
func outline(t testing.TB, log events.Log, lane string, from uint64) string {
	t.Helper()
	var words []string
	var first, last uint64
	for r, err := range log.Read(t.Context(), lane, from) {
		if damage, ok := errors.AsType[*events.DamageError](err); ok {
			words, first = append(words, fmt.Sprintf("damage@%d", damage.Position)), 0
			continue
		}
		logtest.Check(t, err)
		if first == 0 || r.Position != last+1 {
			words, first = append(words, ""), r.Position
		}
		last = r.Position
		words[len(words)-1] = fmt.Sprintf("%d-%d", first, last)
	}
	return strings.Join(words, " ")
}

// has reports whether a lane is exactly these records.
func has(t testing.TB, log events.Log, want []events.Record) bool {
	var got []events.Record
	for r, err := range log.Read(t.Context(), want[0].Lane, 0) {
		if err != nil {
			return false
		}
		got = append(got, r)
	}
	return logtest.SameRecords(got, want) && logtest.Must(log.Head(t.Context(), want[0].Lane)) == want[len(want)-1].Head()
}

func holds(t testing.TB, log events.Log, want []events.Record) {
	t.Helper()
	if lane := want[0].Lane; !has(t, log, want) {
		t.Fatalf("lane %s holds %q, want the %d records appended", lane, outline(t, log, lane, 0), len(want))
	}
}

func edit(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	logtest.Check(t, os.WriteFile(path, change(logtest.Must(os.ReadFile(path))), 0o600))
}

// flipIn flips a bit of a record in the files below a folder of the data folder.
func flipIn(t testing.TB, options Options, folder string, r events.Record) {
	t.Helper()
	paths := logtest.Holders(filepath.Join(options.Dir, folder), logtest.BodyOf(r))
	if len(paths) == 0 {
		t.Fatalf("no file in %s holds %s:%d", folder, r.Lane, r.Position)
	}
	for _, path := range paths {
		edit(t, filepath.Join(options.Dir, folder, path), func(data []byte) []byte {
			data[bytes.Index(data, logtest.BodyOf(r))] ^= 1
			return data
		})
	}
}

func isRestored(s *Store) bool { return exists(s.path(RestoredFile)) }

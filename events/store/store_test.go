package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func TestRecordsSurviveEveryStage(t *testing.T) {
	s := open(t, Options{segmentBytes: 100_000})
	var want []events.Record
	for _, step := range []func(){
		func() {},
		func() { publish(s) },
		func() { s = reopen(t, s) },
		func() { logtest.Check(t, s.Maintain(t.Context())) },
		func() { s = open(t, kill(t, s)) },
		func() { publish(s); s = open(t, kill(t, s)) },
	} {
		for range 20 {
			want = append(want, add(t, s, "a", 2, 3000)...)
		}
		step()
		holds(t, s, want)
		r := openReadOnly(t, s.options.Dir)
		holds(t, r, want)
		equal(t, "flaws", r.Flaws, nil)
		equal(t, "restored", isRestored(s), false)
	}
}

func TestAppendRefuses(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 2, 0)
	for _, c := range []struct {
		name, lane string
		after      uint64
		records    []events.Record
		want       string
	}{
		{"behind the head", "a", 1, records("a", 1, 1, 0), ErrConflict.Error()},
		{"beyond the head", "a", 3, records("a", 3, 1, 0), ErrConflict.Error()},
		{"a gap", "a", 2, records("a", 3, 1, 0), "cannot follow"},
		{"a repeat", "a", 2, append(records("a", 2, 1, 0), records("a", 2, 1, 0)...), "cannot follow"},
		{"a recovery that goes back", "a", 2, []events.Record{logtest.Record("a", 2, events.Recovered, 0)}, "cannot follow"},
		{"another lane's record", "a", 2, records("b", 2, 1, 0), "cannot follow"},
		{"an unsealed record", "a", 2, []events.Record{{Header: events.Header{Lane: "a", Position: 3}}}, "not sealed"},
		{"a wildcard", "a.>", 0, records("a.>", 0, 1, 0), "not the name of a lane"},
		{"a path", "a/../b", 0, records("a/../b", 0, 1, 0), "not the name of a lane"},
		{"too much", "a", 2, records("a", 2, 1, MaxAppendBytes), "over the limit"},
	} {
		if err := s.Append(t.Context(), c.lane, c.after, c.records); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	holds(t, s, want)
	logtest.Check(t, s.Close())
	if err := s.Append(t.Context(), "a", 2, records("a", 2, 1, 0)); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: got %v", err)
	}
}

func TestRecoveredMayJump(t *testing.T) {
	s := open(t, Options{})
	add(t, s, "a", 2, 0)
	logtest.Check(t, s.Append(t.Context(), "a", 2, []events.Record{logtest.Record("a", 10, events.Recovered, 0)}))
	add(t, s, "a", 1, 0)
	for range 2 {
		equal(t, "from the start", outline(t, s, "a", 0), "1-2 10-11")
		equal(t, "from inside the gap", outline(t, s, "a", 5), "10-11")
		equal(t, "from beyond the end", outline(t, s, "a", 12), "")
		s = reopen(t, s)
	}
}

func TestLargeAppend(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 1, 16<<20)
	s = open(t, kill(t, s))
	holds(t, reopen(t, s), want)
}

func TestOneOfRacingAppendsWins(t *testing.T) {
	s := open(t, Options{})
	var wins, conflicts atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if err := s.Append(t.Context(), "a", 0, records("a", 0, 2, 0)); err == nil {
				wins.Add(1)
			} else if errors.Is(err, ErrConflict) {
				conflicts.Add(1)
			}
		})
	}
	wg.Wait()
	equal(t, "wins and conflicts", [2]int32{wins.Load(), conflicts.Load()}, [2]int32{1, 15})
	equal(t, "lane", outline(t, s, "a", 0), "1-2")
}

func TestReadersSeeWholeLanesWhileSegmentsFillAndStreamsComeAndGo(t *testing.T) {
	s := open(t, Options{maxStreams: 3, segmentBytes: 20_000})
	const lanes, rounds = 8, 40
	var acknowledged [lanes]atomic.Uint64
	var wg sync.WaitGroup
	for i := range lanes {
		wg.Go(func() {
			name := fmt.Sprint("lane", i)
			for after := uint64(0); after < 2*rounds; after += 2 {
				if err := errors.Join(s.Append(t.Context(), name, after, records(name, after, 2, 500)), s.Maintain(t.Context())); err != nil {
					t.Error(err)
				}
				acknowledged[i].Store(after + 2)
				if publish(s); after%16 == 0 {
					s.streams.drop(name)
				}
				if got, want := outline(t, s, name, 0), fmt.Sprintf("1-%d", after+2); got != want {
					t.Errorf("%s holds %s, want %s", name, got, want)
				}
			}
		})
	}
	for range 3 {
		var least [lanes]uint64
		for i := range least {
			logtest.Await(t, "the lane has begun", func() bool { least[i] = acknowledged[i].Load(); return least[i] > 0 })
		}
		r := openReadOnly(t, s.options.Dir)
		for i := range least {
			name := fmt.Sprint("lane", i)
			equal(t, name, outline(t, r, name, 0), fmt.Sprintf("1-%d", max(least[i], logtest.Must(r.Head(t.Context(), name)).Position)))
		}
	}
	wg.Wait()
}

func TestCommitsAreTrimmedUpToTheFullSegments(t *testing.T) {
	s := open(t, Options{segmentBytes: 10_000})
	for range 10 {
		add(t, s, "a", 1, 2500)
	}
	var stream jetstream.StreamState
	logtest.Await(t, "the stream is trimmed", func() bool {
		stream = logtest.Must(s.commits.broker.Load().State(t.Context()))
		return stream.FirstSeq >= 8
	})
	equal(t, "the commits that it keeps", []uint64{stream.FirstSeq, stream.LastSeq}, []uint64{8, 10})
}

func TestFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	equal(t, "Exists before", Exists(dir), false)
	id := logtest.NewID()
	s := open(t, Options{Dir: dir, LogID: id})
	equal(t, "Exists after", Exists(dir), true)
	equal(t, "mode", logtest.Must(os.Stat(dir)).Mode().Perm(), 0o700)
	if _, err := Open(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second Open: got %v", err)
	}
	note, _, err := s.LoadCheckpoint()
	logtest.Check(t, err)
	equal(t, "note before any", note, nil)
	logtest.Check(t, s.SaveCheckpoint([]byte("note\n"), "signer"))
	logtest.Check(t, s.Close())
	equal(t, "checkpoint on disk", openReadOnly(t, dir).Checkpoint, archive.Checkpoint{Note: []byte("note\n"), Signer: "signer"})
	equal(t, "id", open(t, Options{Dir: dir}).LogID(), id)
}

func TestAFolderOfSomeOtherServerIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	logtest.Check(t, os.Mkdir(filepath.Join(dir, "jetstream"), 0o700))
	if _, err := Open(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "log-id is missing") {
		t.Errorf("got %v", err)
	}
	equal(t, "its folder is there", exists(filepath.Join(dir, "jetstream")), true)
}

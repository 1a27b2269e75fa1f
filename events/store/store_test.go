package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/events"
)

func TestRecordsSurviveEveryStage(t *testing.T) {
	s := open(t, Options{})
	var want []events.Record
	for _, step := range []func(){
		func() {},
		func() { move(t, s) },
		func() { s = reopen(t, s) },
		func() { move(t, s); retireA(t, s) },
		func() { s = open(t, crash(t, s)) },
		func() { move(t, s); s = open(t, crash(t, s)) },
		func() { s = openCopy(t, s.options.Dir) },
	} {
		want = append(want, add(t, s, "a", 40, 3000)...)
		step()
		holds(t, s, "a", want)
		equal(t, "repairs", s.Repairs(), nil)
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
		{"a recovery that goes back", "a", 2, []events.Record{record("a", 2, events.Recovered, 0)}, "cannot follow"},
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
	holds(t, s, "a", want)
	check(t, s.Close())
	if err := s.Append(t.Context(), "a", 2, records("a", 2, 1, 0)); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: got %v", err)
	}
}

func TestRecoveredMayJump(t *testing.T) {
	s := open(t, Options{})
	add(t, s, "a", 2, 0)
	check(t, s.Append(t.Context(), "a", 2, []events.Record{record("a", 10, events.Recovered, 0)}))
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
	s = open(t, crash(t, s))
	holds(t, reopen(t, s), "a", want)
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

func TestReadersAndCopiesSeeWholeLanesWhileRecordsMove(t *testing.T) {
	s := open(t, Options{MaxStreams: 3, MoveAfter: time.Millisecond, IdleAfter: time.Millisecond})
	const lanes, rounds = 8, 60
	var acknowledged [lanes]atomic.Uint64
	var wg sync.WaitGroup
	for i := range lanes {
		wg.Go(func() {
			name := fmt.Sprint("lane", i)
			for after := uint64(0); after < 2*rounds; after += 2 {
				if err := s.Append(t.Context(), name, after, records(name, after, 2, 500)); err != nil {
					t.Error(err)
				}
				acknowledged[i].Store(after + 2)
				if got, want := outline(t, s, name, 0), fmt.Sprintf("1-%d", after+2); got != want {
					t.Errorf("%s holds %s, want %s", name, got, want)
				}
			}
		})
	}
	for range 3 {
		var least [lanes]uint64
		for i := range least {
			await(t, "the lane has begun", func() bool { least[i] = acknowledged[i].Load(); return least[i] > 0 })
		}
		c := openCopy(t, s.options.Dir)
		for i := range least {
			name := fmt.Sprint("lane", i)
			equal(t, name, outline(t, c, name, 0), fmt.Sprintf("1-%d", max(least[i], head(t, c, name).Position)))
		}
	}
	wg.Wait()
}

func TestCloseLeavesEachRecordOnDiskOnce(t *testing.T) {
	s := open(t, Options{MaxStreams: 2})
	var all []events.Record
	for round := range 3 {
		for _, lane := range []string{"a", "b", "c"} {
			all = append(all, add(t, s, lane, 2, 100)...)
			if round == 0 {
				move(t, s)
			}
		}
	}
	retireA(t, s)
	check(t, s.Close())

	equal(t, "the journal's blocks", journalBlocks(t, s), nil)
	blocks, err := filepath.Glob(filepath.Join(streamsFolder(s.options.Dir), "*", "*", "*.blk"))
	check(t, err)
	var disk []byte
	for _, path := range blocks {
		data, err := os.ReadFile(path)
		check(t, err)
		disk = append(disk, data...)
	}
	for _, r := range all {
		equal(t, fmt.Sprintf("copies of %s:%d", r.Lane, r.Position), bytes.Count(disk, r.Raw), 1)
	}
}

func journalBlocks(t *testing.T, s *Store) []int {
	blocks, err := listBlocks(s.journal.folder)
	check(t, err)
	return blocks
}

func TestJournalIsTrimmedBehindTheMove(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 2, 0)
	s = open(t, crash(t, s))
	want = append(want, add(t, s, "a", 1, 0)...)
	equal(t, "blocks of two runs", journalBlocks(t, s), []int{1, 2})
	move(t, s)
	want = append(want, add(t, s, "a", 1, 0)...)
	equal(t, "blocks after the move", journalBlocks(t, s), []int{3})
	holds(t, open(t, crash(t, s)), "a", want)
}

func TestJournalThatJetStreamWroteIsReplayed(t *testing.T) {
	s, want := open(t, Options{}), records("a", 0, 2, 0)
	st, err := s.engine.createStream(t.Context(), journalName)
	check(t, err)
	for _, r := range want {
		_, err := st.write(&nats.Msg{Subject: journalName, Data: r.Raw})
		check(t, err)
	}
	options := crash(t, s)
	check(t, os.RemoveAll(journalFolder(options.Dir)))
	holds(t, openCopy(t, options.Dir), "a", want)
	holds(t, reopen(t, open(t, options)), "a", want)
}

func TestFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	equal(t, "Exists before", Exists(dir), false)
	id := ids.Next(time.Now())
	s := open(t, Options{Dir: dir, LogID: id})
	equal(t, "Exists after", Exists(dir), true)
	info, err := os.Stat(dir)
	check(t, err)
	equal(t, "mode", info.Mode().Perm(), 0o700)
	if _, err := Open(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second Open: got %v", err)
	}

	note, _, err := s.LoadCheckpoint()
	check(t, err)
	equal(t, "note before any", note, nil)
	check(t, s.SaveCheckpoint([]byte("note\n"), "signer"))
	add(t, s, "a", 1, 0)
	check(t, s.Close())
	for _, s := range []*Store{openCopy(t, dir), open(t, Options{Dir: dir})} {
		note, signer, err := s.LoadCheckpoint()
		check(t, err)
		equal(t, "checkpoint", string(note)+signer, "note\nsigner")
		equal(t, "id", s.LogID(), id)
		check(t, s.Close())
	}

	check(t, os.Remove(filepath.Join(dir, idFile)))
	if _, err := Open(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "no file log-id") {
		t.Errorf("Open without an id: got %v", err)
	}
	if _, err := OpenCopy(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "not an inturn data folder") {
		t.Errorf("OpenCopy without an id: got %v", err)
	}
}

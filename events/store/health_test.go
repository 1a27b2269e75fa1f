package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// disk reports the free space that a test sets.
type disk struct{ full atomic.Bool }

func (d *disk) freeSpace(dir string) (int64, error) {
	if d.full.Load() {
		return 0, nil
	}
	return freeSpace(dir)
}

func TestFullDiskRefusesAppendsUntilThereIsRoom(t *testing.T) {
	var d disk
	s := open(t, Options{freeSpace: d.freeSpace})
	want := add(t, s, "a", 2, 0)
	d.full.Store(true)
	for name, err := range map[string]error{
		"Append": s.Append(t.Context(), "a", 2, records("a", 2, 1, 0)),
		"Health": s.Health(),
		"Close":  s.Close(),
	} {
		if !errors.Is(err, ErrFull) {
			t.Errorf("%s: got %v, want a full disk", name, err)
		}
	}
	s = open(t, s.options)
	holds(t, s, "a", want)
	d.full.Store(false)
	check(t, s.Health())
	want = append(want, add(t, s, "a", 1, 0)...)
	holds(t, reopen(t, s), "a", want)
}

// obstruct stands in the way of a stream's second block.
func obstruct(t *testing.T, folder string) (unblock func()) {
	path := blockPath(folder, 2)
	check(t, os.MkdirAll(filepath.Join(path, "obstacle"), 0o700))
	return func() { check(t, os.RemoveAll(path)) }
}

func TestFailedCommitIsSettledOnceWritingWorks(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 1, 0)
	move(t, s)
	unblock := obstruct(t, s.journal.folder)
	err := s.Append(t.Context(), "a", 1, records("a", 1, 1, 0))
	if err == nil || !strings.Contains(err.Error(), "2.blk") {
		t.Fatalf("got %v, want the cause and no timeout", err)
	}
	if h, err := s.Head(t.Context(), "a"); err == nil || s.Health() == nil {
		t.Fatalf("in doubt, Head gave %d, %v and Health %v", h.Position, err, s.Health())
	}
	unblock()
	await(t, "the store is well", func() bool { return s.Health() == nil })
	want = append(want, add(t, s, "a", 1, 0)...)
	holds(t, reopen(t, s), "a", want)
}

func TestFailedMoveIsRepeated(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 1, 3<<20)
	move(t, s)
	want = slices.Concat(want, add(t, s, "a", 1, 0), add(t, s, "a", 1, 3<<20))
	unblock := obstruct(t, streamFolder(s.options.Dir, "lane-a"))
	if s.moveBacklog(t.Context()) == nil {
		t.Fatal("the move succeeded")
	}
	unblock()
	await(t, "the store is well", func() bool { return s.Health() == nil })
	want = append(want, add(t, s, "a", 1, 0)...)
	holds(t, reopen(t, s), "a", want)
}

func TestCommitThatFailsAfterItsWriteCounts(t *testing.T) {
	s := open(t, Options{})
	want, doubtful := add(t, s, "a", 1, 0), records("a", 1, 1, 0)
	s.journal.mu.Lock()
	block := s.journal.open
	_, err := block.file.WriteAt(block.appendFrame(nil, 2, []byte(journalName), doubtful[0].Raw), int64(block.end))
	check(t, errors.Join(err, block.file.Close()))
	s.journal.mu.Unlock()
	equal(t, "Append succeeded", s.Append(t.Context(), "a", 1, doubtful) == nil, false)
	equal(t, "head", head(t, s, "a"), doubtful[0].Head())
	want = slices.Concat(want, doubtful, add(t, s, "a", 1, 0))
	holds(t, open(t, crash(t, s)), "a", want)
}

func TestAppendsWaitWhileTheBacklogIsFull(t *testing.T) {
	s := open(t, Options{})
	s.upkeep.Lock()
	for range 4 {
		add(t, s, "a", 1, maxBytes/4)
	}
	ctx, cancel := context.WithCancel(t.Context())
	waited := make(chan error)
	go func() { waited <- s.Append(t.Context(), "c", 0, records("c", 0, 1, 0)) }()
	go cancel()
	err := s.Append(ctx, "b", 0, records("b", 0, 1, 0))
	position := head(t, s, "c").Position
	s.upkeep.Unlock()
	equal(t, "the cancelled append gave up", errors.Is(err, context.Canceled), true)
	equal(t, "the other's head meanwhile", position, 0)
	check(t, <-waited)
}

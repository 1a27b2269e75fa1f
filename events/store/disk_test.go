package store

import (
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

// onDisk returns options for a folder on a disk of 1 GiB with so many bytes free.
func onDisk(free *atomic.Int64) Options {
	return Options{measureDisk: func(string) (disk, error) { return disk{1 << 30, free.Load()}, nil }}
}

func TestReadsAreRefusedBeforeWrites(t *testing.T) {
	var free atomic.Int64
	free.Store(1 << 30)
	s := stopUpkeep(open(t, onDisk(&free)))
	try := func(lane string, kind events.Kind) string {
		after := logtest.Must(s.Head(t.Context(), lane)).Position
		if err := s.Append(t.Context(), lane, after, []events.Record{logtest.Record(lane, after+1, kind, 0)}); errors.Is(err, ErrFull) {
			return "refused"
		} else if err != nil {
			return err.Error()
		}
		return "ok"
	}
	for _, c := range []struct {
		freeMiB int64
		want    string // a new read, the end of one, a write
	}{{200, "ok ok ok"}, {100, "refused ok ok"}, {10, "refused refused ok"}, {1, "refused refused refused"}, {200, "ok ok ok"}} {
		free.Store(c.freeMiB << 20)
		equal(t, "answers", strings.Join([]string{try("_read-docs", events.Accepted), try("_read-docs", events.Concluded), try("a", events.Accepted)}, " "), c.want)
		equal(t, "healthy", s.Health() == nil, c.freeMiB > 1)
		publish(s)
		equal(t, "the lanes have streams", len(liveStreams(s)) > 0, c.freeMiB == 200)
	}
}

func TestAStartOnAFullDiskCanRead(t *testing.T) {
	var free atomic.Int64
	free.Store(1 << 30)
	s := open(t, onDisk(&free))
	want := add(t, s, "a", 2, 0)
	options := kill(t, s)
	free.Store(0)
	s = open(t, options)
	holds(t, s, want)
	ballast := func() int64 { return logtest.Must(os.Stat(s.path(ballastFile))).Size() }
	equal(t, "health and ballast", []any{errors.Is(s.Health(), ErrFull), ballast()}, []any{true, int64(ballastBytes - startBytes)})

	free.Store(1 << 30)
	want = append(want, add(t, s, "a", 1, 0)...)
	logtest.Await(t, "the ballast is back", func() bool { return ballast() == ballastBytes })
	holds(t, reopen(t, s), want)
}

func TestACommitThatFailsNeverTurnsUp(t *testing.T) {
	s := open(t, Options{})
	want := add(t, s, "a", 1, 0)
	// JetStream stores the next commit, and its answer is lost.
	b := s.commits.broker.Load()
	lost := commitOf(2, records("a", 1, 1, 0))
	logtest.Check(t, b.Publish(t.Context(), lost))
	if err := s.Append(t.Context(), "a", 1, records("a", 1, 1, 0)); err == nil {
		t.Fatal("an append at a sequence that is taken succeeded")
	}
	holds(t, s, want)
	holds(t, open(t, clone(t, s.options)), want)

	s.commits.failed = time.Time{} // as if a second had passed
	want = append(want, add(t, s, "a", 1, 0)...)
	holds(t, open(t, kill(t, s)), want)
}

package mark

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

var (
	noon       = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	logA, logB = events.ID{1}, events.ID{2}
	reached    = Progress{Event: idAt(noon), Ticket: 42}
	bob        = Revocation{Token: strings.Repeat("b", 64)}
)

func idAt(t time.Time) events.ID { return ulid.MustNew(ulid.Timestamp(t), nil) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// use opens a mark for one step.
func use(t testing.TB, path string, log events.ID, step func(*File)) {
	t.Helper()
	f, err := Open(path, log)
	check(t, err)
	step(f)
	check(t, f.Close())
}

func written(t testing.TB) (path string) {
	path = filepath.Join(t.TempDir(), "inturn.mark")
	use(t, path, logA, func(f *File) { check(t, f.Advance(reached, bob)) })
	return path
}

func wantKept(t *testing.T, f *File) {
	t.Helper()
	if !f.Found() || f.Progress() != reached || !slices.Equal(f.Revocations(), []Revocation{bob}) {
		t.Errorf("found: %t, with %+v and %+v", f.Found(), f.Progress(), f.Revocations())
	}
}

func TestAMarkNeverFalls(t *testing.T) {
	path := written(t)
	use(t, path, logA, func(f *File) { check(t, f.Advance(Progress{Event: idAt(noon.Add(-time.Hour)), Ticket: 1}, bob)) })
	use(t, path, logA, func(f *File) { wantKept(t, f) })
}

func TestAnotherLogInBetweenLeavesAMarkAsItWas(t *testing.T) {
	path := written(t)
	use(t, path, logB, func(f *File) {
		if f.Found() || len(f.Revocations()) > 0 {
			t.Error("the other log has the first one's mark")
		}
		check(t, f.Advance(Progress{Ticket: 7}))
	})
	use(t, path, logA, func(f *File) { wantKept(t, f) })
	check(t, Prepare(path, true))
	use(t, path, logA, func(f *File) { wantKept(t, f) })
}

func TestOnlyABlankMarkVouchesForAnyLog(t *testing.T) {
	for _, blank := range []bool{true, false} {
		path := filepath.Join(t.TempDir(), "inturn.mark")
		check(t, Prepare(path, blank))
		use(t, path, logA, func(f *File) {
			if f.Found() != blank {
				t.Errorf("blank: %t, found: %t", blank, f.Found())
			}
		})
	}
}

func TestADamagedMarkIsMissingAndKeepsItsRevocations(t *testing.T) {
	path := written(t)
	sound, err := os.ReadFile(path)
	check(t, err)
	for at := range headerBytes {
		damaged := slices.Clone(sound)
		damaged[at] ^= 1 << (at % 8)
		check(t, os.WriteFile(path, damaged, 0o600))
		use(t, path, logA, func(f *File) {
			if f.Found() || len(f.Revocations()) != 1 {
				t.Errorf("a flipped bit in byte %d: found: %t, with %+v", at, f.Found(), f.Revocations())
			}
		})
	}
}

func TestAFileThatIsInUseOrIsNoMarkIsRefused(t *testing.T) {
	path := written(t)
	use(t, path, logA, func(*File) {
		if _, err := Open(path, logB); err == nil || !strings.Contains(err.Error(), "in use") {
			t.Errorf("in use: got %v", err)
		}
	})
	check(t, os.WriteFile(path, events.NewKeys().Encode(), 0o600))
	if _, err := Open(path, logA); err == nil || !strings.Contains(err.Error(), "holds something else") {
		t.Errorf("a key file: got %v", err)
	}
}

func TestTheFloorFollowsTheMarkOrElseTheClock(t *testing.T) {
	use(t, written(t), logA, func(f *File) {
		older, newer := Progress{Event: idAt(noon.Add(-time.Hour)), Ticket: 7}, Progress{Event: idAt(noon.Add(time.Hour)), Ticket: 50}
		now := noon.Add(time.Hour + time.Second)
		if got, want := []uint64{f.Floor(older, now), f.Floor(newer, now)}, []uint64{2_000_000, 1_100_050}; !slices.Equal(got, want) {
			t.Errorf("got %d, want %d", got, want)
		}
	})
}

func BenchmarkAdvance(b *testing.B) {
	use(b, written(b), logA, func(f *File) {
		for p := reached; b.Loop(); p.Ticket++ {
			check(b, f.Advance(p))
		}
	})
}

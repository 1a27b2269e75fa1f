package index

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const pageSize = 4096

// open returns a caught-up index at a path, which counts its rebuilds.
func (h *history) open(path string, log events.Log, until events.ID, rebuilds *int) *Index {
	x := must(Open(path, log, h.log.LogID(), &h.keys.ReadingKey))
	x.OnRebuild = func(error) { *rebuilds++ }
	h.check(x.CatchUp(h.t.Context(), CatchUpOptions{Until: until}))
	return x
}

// tables returns the files of an index that hold its keys.
func tables(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*.sst"))) }

func TestADamagedIndexGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	h, sound, rebuilds := newHistory(t, 7), t.TempDir(), 0
	h.open(sound, h.log, events.ID{}, &rebuilds).Close()
	want := h.answers(h.live)

	harms := []struct {
		name   string
		rounds int
		harm   func(b []byte, at int) []byte
	}{
		{"flipped bit", 6, func(b []byte, at int) []byte { b[at] ^= 1 << h.rand.IntN(8); return b }},
		{"zeroed page", 4, func(b []byte, at int) []byte { clear(b[at-at%pageSize:][:pageSize]); return b }},
		{"cut", 2, func(b []byte, at int) []byte { return b[:at] }},
	}
	for _, c := range harms {
		rebuilds = 0
		for round := range c.rounds {
			dir, running := t.TempDir(), round%2 == 0
			h.check(os.CopyFS(dir, os.DirFS(sound)))
			path := tables(dir)[0]
			content := must(os.ReadFile(path))
			at := h.rand.IntN(len(content) - pageSize)
			if !running {
				h.check(os.WriteFile(path, c.harm(content, at), 0o600))
			}
			x := h.open(dir, h.log, events.ID{}, &rebuilds)
			if running {
				h.check(os.WriteFile(path, c.harm(content, at), 0o600))
			}
			if diff := cmp.Diff(want, h.answers(x)); diff != "" {
				t.Errorf("%s at byte %d, running=%t (-want +got):\n%.2000s", c.name, at, running, diff)
			}
			x.Close()
		}
		if rebuilds == 0 {
			t.Errorf("%s: the index was never rebuilt", c.name)
		}
	}
}

func TestAnIndexThatCannotBeRebuiltSaysSo(t *testing.T) {
	t.Parallel()
	h, path, rebuilds := newHistory(t, 0), t.TempDir(), 0
	h.open(path, h.log, events.ID{}, &rebuilds).Close()
	life, end := context.WithCancel(t.Context())
	x := must(Open(path, tapped{h.log, func(_ events.Record, yield func(events.Record, error) bool) bool {
		end()
		return yield(events.Record{}, errors.New("the disk is away"))
	}}, h.log.LogID(), &h.keys.ReadingKey))
	defer x.Close()
	x.Context = life
	h.check(os.Truncate(tables(path)[0], 0))
	x.Keyed(agentName(0), keyName(0))
	if err := x.Health(); !errors.Is(err, errRebuilding) {
		t.Errorf("its health: got %v, want %v", err, errRebuilding)
	}
}

func TestKeysBehindDamageAreKept(t *testing.T) {
	t.Parallel()
	h, lane := newHistory(t, 0), laneName(0)
	x := h.newIndex(tapped{h.log, func(r events.Record, yield func(events.Record, error) bool) bool {
		return r.Lane == lane && r.Position == 2 || yield(r, nil)
	}})
	h.check(x.CatchUp(t.Context(), CatchUpOptions{}))
	for _, record := range slices.Backward(h.records) {
		if record.Lane == lane && record.Kind == events.Accepted {
			e := must(h.keys.Open(&record))
			if ref, _ := x.Keyed(e.Actor, e.Admission.Key); ref != (api.Ref{Lane: lane, Ticket: e.Ticket}) {
				t.Errorf("the key of ticket %d names %s", e.Ticket, ref)
			}
			return
		}
	}
}

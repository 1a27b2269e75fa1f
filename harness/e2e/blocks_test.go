package e2e

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// blocks returns the sizes of the files that hold records: of the store's journal, to which appends
// go, or of the streams to which they move later.
func (w *world) blocks(ofJournal bool) map[string]int64 {
	sizes := map[string]int64{}
	_ = filepath.Walk(w.DataDir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && strings.HasSuffix(path, ".blk") && strings.Contains(path, "/journal/") == ofJournal {
			sizes[path] = info.Size()
		}
		return nil // a running store renames and removes files
	})
	return sizes
}

func (w *world) journalBlock() string {
	w.t.Helper()
	blocks := slices.Collect(maps.Keys(w.blocks(true)))
	if len(blocks) != 1 {
		w.t.Fatalf("want one block of the store's journal, found %q", blocks)
	}
	return blocks[0]
}

func (w *world) movedBytes() (total int64) {
	for _, size := range w.blocks(false) {
		total += size
	}
	return total
}

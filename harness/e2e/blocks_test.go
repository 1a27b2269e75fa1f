package e2e

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// blocks returns the sizes of JetStream's files below a folder of the data folder.
func (w *world) blocks(folder string) map[string]int64 {
	sizes := map[string]int64{}
	_ = filepath.Walk(filepath.Join(w.DataDir(), folder), func(path string, info fs.FileInfo, err error) error {
		if err == nil && strings.HasSuffix(path, ".blk") {
			sizes[path] = info.Size()
		}
		return nil // a running store renames and removes files
	})
	return sizes
}

func (w *world) commitsBlock() string {
	w.t.Helper()
	blocks := slices.Sorted(maps.Keys(w.blocks("commits")))
	if len(blocks) == 0 {
		w.t.Fatal("the commits stream has no block")
	}
	return blocks[len(blocks)-1]
}

// publishedBytes returns the size of the lanes' streams.
func (w *world) publishedBytes() (total int64) {
	for _, size := range w.blocks("jetstream") {
		total += size
	}
	return total
}

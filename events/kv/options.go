package kv

import (
	"math"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

func options(h *health, cache *pebble.Cache) *pebble.Options {
	o := &pebble.Options{
		FormatMajorVersion: pebble.FormatTableFormatV6, // the first whose footers have a checksum too
		DisableWAL:         true,
		DisableTableStats:  true, // or each start would open every file
		Cache:              cache,
		MemTableSize:       4 << 20,
		MaxOpenFiles:       64,

		// Each flush touches keys all over, so a compaction rewrites the whole level below. It waits for six flushes.
		L0CompactionThreshold: 12,

		// A stalled write would wait for ever on a full disk. Update refuses instead.
		MemTableStopWritesThreshold: math.MaxInt16,
		L0StopWritesThreshold:       math.MaxInt16,

		FS:     pacedFS{vfs.Default, h},
		Logger: h,
		EventListener: &pebble.EventListener{
			BackgroundError: h.fail,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { h.fail(info.Details) },
		},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	return o
}

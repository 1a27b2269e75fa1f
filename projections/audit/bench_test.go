package audit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// BenchmarkVerify verifies a million events in an export and in a data folder, from opening it to the verdict.
func BenchmarkVerify(b *testing.B) {
	for _, laneCount := range []uint64{1, 100, 100_000} {
		b.Run(fmt.Sprint("export/lanes=", laneCount), func(b *testing.B) {
			file := asExport(b, millionEvents(laneCount))
			timeVerify(b, func() (audit.Source, func() error) {
				return must(audit.ReadExport(b.Context(), file, must(file.Stat()).Size())), func() error { return nil }
			})
		})
		b.Run(fmt.Sprint("folder/lanes=", laneCount), func(b *testing.B) {
			h := millionEvents(laneCount)
			dir, about := asFolder(b, h), h.about()
			timeVerify(b, func() (audit.Source, func() error) {
				folder := must(store.OpenReadOnly(b.Context(), dir))
				return audit.Source{Records: folder, Export: about}, folder.Close
			})
		})
	}
}

func timeVerify(b *testing.B, open func() (_ audit.Source, closeSource func() error)) {
	debug.FreeOSMemory()
	var verdict *audit.Verdict
	var peak uint64
	measure := func(uint64) {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		peak = max(peak, m.HeapSys-m.HeapReleased)
	}
	before := cpuSeconds()
	for b.Loop() {
		source, closeSource := open()
		verdict = must(audit.Verify(b.Context(), source, audit.Options{Progress: measure}))
		if err := closeSource(); err != nil || !verdict.Sound {
			b.Fatal(err, verdict.Faults)
		}
	}
	total := float64(verdict.Events) * float64(b.N)
	b.ReportMetric(total/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(total/(cpuSeconds()-before), "events/cpu-s")
	b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for another first argument.
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func millionEvents(laneCount uint64) *history {
	h := newHistory()
	for i := range uint64(250_000) {
		ticket := i/laneCount + 1
		if h.succeed(fmt.Sprint("document-", i%laneCount), ticket, ticket); i%1000 == 999 {
			h.checkpoint()
		}
	}
	return h
}

func asExport(b *testing.B, h *history) *os.File {
	file := must(os.Create(filepath.Join(b.TempDir(), "export")))
	b.Cleanup(func() { file.Close() })
	if err := audit.WriteExport(b.Context(), file, h.stored, h.about()); err != nil {
		b.Fatal(err)
	}
	return file
}

// asFolder archives the events in the order of their ids, two of a lane to an append, as a gateway does.
func asFolder(b *testing.B, h *history) string {
	var appends [][]events.Record
	for _, stored := range h.stored {
		for raws := range slices.Chunk(stored, 2) {
			var records []events.Record
			for _, raw := range raws {
				records = append(records, must(events.ParseRecord(raw)))
			}
			appends = append(appends, records)
		}
	}
	slices.SortFunc(appends, func(a, b []events.Record) int { return a[0].ID.Compare(b[0].ID) })
	dir := b.TempDir()
	folder := must(store.Open(b.Context(), store.Options{Dir: dir, LogID: h.id, Replica: true}))
	var err error
	for batch := range slices.Chunk(appends, 8) {
		err = errors.Join(err, folder.Archive().Append(&archive.Commit{Sequence: folder.Archive().Sequence() + 1, Appends: batch}))
	}
	if err := errors.Join(err, folder.Close()); err != nil {
		b.Fatal(err)
	}
	return dir
}

package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/inturn-gateway/inturn/projections/audit"
)

// BenchmarkVerify verifies an export of a million events, from opening the file to the verdict.
func BenchmarkVerify(b *testing.B) {
	for _, laneCount := range []uint64{1, 100, 100_000} {
		b.Run(fmt.Sprint("lanes=", laneCount), func(b *testing.B) {
			file := millionEvents(b, laneCount)
			debug.FreeOSMemory()
			var verdict *audit.Verdict
			var peak uint64
			measure := func(uint64) {
				var m runtime.MemStats
				runtime.ReadMemStats(&m)
				peak = max(peak, m.HeapSys-m.HeapReleased)
			}
			for b.Loop() {
				source := must(audit.ReadExport(b.Context(), file, must(file.Stat()).Size()))
				if verdict = must(audit.Verify(b.Context(), source, audit.Options{Progress: measure})); !verdict.Sound {
					b.Fatal(verdict.Faults)
				}
			}
			b.ReportMetric(float64(verdict.Events)*float64(b.N)/b.Elapsed().Seconds(), "events/s")
			b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
		})
	}
}

func millionEvents(b *testing.B, laneCount uint64) *os.File {
	h := newHistory()
	for i := range uint64(250_000) {
		ticket := i/laneCount + 1
		if h.succeed(fmt.Sprint("document-", i%laneCount), ticket, ticket); i%1000 == 999 {
			h.checkpoint()
		}
	}
	file := must(os.Create(filepath.Join(b.TempDir(), "export")))
	b.Cleanup(func() { file.Close() })
	if err := audit.WriteExport(b.Context(), file, h.stored, h.about()); err != nil {
		b.Fatal(err)
	}
	return file
}

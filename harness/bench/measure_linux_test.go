package bench

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
)

const megabyte = 1e6

var scaled = rigtest.Scaled

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// timeEach reports the median time of an operation. It leaves out that of prepare, which may be nil.
func timeEach(b *testing.B, prepare, operation func() error) {
	b.Helper()
	var times []time.Duration
	for b.Loop() {
		if prepare != nil {
			check(b, prepare())
		}
		start := time.Now()
		check(b, operation())
		times = append(times, time.Since(start))
	}
	b.ReportMetric(float64(median(times)), "ns/op")
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// spread does jobs 0 to count-1 on some callers, and stops at the first error.
func spread(callers, count int, job func(n int) error) error {
	var next atomic.Int64
	var group errgroup.Group
	for range callers {
		group.Go(func() error {
			for n := int(next.Add(1)); n <= count; n = int(next.Add(1)) {
				if err := job(n - 1); err != nil {
					next.Store(int64(count))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// usage is what the kernel says of a gateway's process.
type usage struct {
	procfs.ProcStatus
	cpu time.Duration
}

func usageOf(b *testing.B, pid int) usage {
	process, err := procfs.NewProc(pid)
	check(b, err)
	status, err := process.NewStatus()
	check(b, err)
	stat, err := process.Stat()
	check(b, err)
	return usage{status, time.Duration(stat.CPUTime() * float64(time.Second))}
}

// reportMemory reports the resident memory, and the part of it that is not pages of the binary and
// the index, which the kernel can drop.
func reportMemory(b *testing.B, gw *rig.Gateway) {
	now := usageOf(b, gw.PID())
	b.ReportMetric(float64(now.VmRSS)/megabyte, "rss-MB")
	b.ReportMetric(float64(now.RssAnon)/megabyte, "anon-MB")
}

// reportPeaks runs work, and reports the most memory and files that the gateway has had by its end.
func reportPeaks(b *testing.B, gw *rig.Gateway, work func() error) {
	process, err := procfs.NewProc(gw.PID())
	check(b, err)
	done, files := make(chan error, 1), 0
	go func() { done <- work() }()
	for ticks := time.Tick(20 * time.Millisecond); ; {
		open, err := process.FileDescriptorsLen()
		check(b, err)
		files = max(files, open)
		select {
		case <-ticks:
		case err := <-done:
			check(b, err)
			b.ReportMetric(float64(usageOf(b, gw.PID()).VmHWM)/megabyte, "peak-rss-MB")
			b.ReportMetric(float64(files), "peak-files")
			return
		}
	}
}

// timeRest reports what a gateway uses while nobody calls it.
func timeRest(b *testing.B, gw *rig.Gateway) {
	const rest = 15 * time.Second // longer than the store keeps its buffers
	before := usageOf(b, gw.PID())
	for b.Loop() {
		time.Sleep(rest)
	}
	b.ReportMetric(100*float64(usageOf(b, gw.PID()).cpu-before.cpu)/float64(b.Elapsed()), "cpu-%")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(usageOf(b, gw.PID()).VmHWM)/megabyte, "peak-rss-MB")
	reportMemory(b, gw)
}

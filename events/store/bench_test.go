package store

import (
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for another first argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkAppend seals and appends two records at a time, as a call's first commit does, with a
// writer for each lane.
func BenchmarkAppend(b *testing.B) {
	for _, lanes := range []int{1, 64, 1000} {
		b.Run(fmt.Sprint("lanes=", lanes), func(b *testing.B) {
			s := open(b, Options{})
			var (
				taken   atomic.Int64
				writers sync.WaitGroup
			)
			before := cpuTime()
			b.ResetTimer()
			for i := range lanes {
				writers.Go(func() {
					lane := fmt.Sprint("lane", i)
					for after := uint64(0); taken.Add(1) <= int64(b.N); after += 2 {
						if err := s.Append(b.Context(), lane, after, records(lane, after, 2, 200)); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			writers.Wait()
			b.StopTimer()
			b.ReportMetric(float64((cpuTime()-before).Nanoseconds())/float64(b.N), "cpu-ns/op")
		})
	}
}

// BenchmarkRead reads one record of a lane among 100, from its stream and from a full segment.
func BenchmarkRead(b *testing.B) {
	s := open(b, Options{segmentBytes: 1 << 20})
	for i := range 5000 {
		add(b, s, fmt.Sprint("lane", i%100), 2, 200)
	}
	logtest.Check(b, s.Maintain(b.Context()))
	publish(s)
	for name, log := range map[string]events.Log{"stream": s, "archive": s.archive} {
		b.Run(name, func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				for _, err := range log.Read(b.Context(), fmt.Sprint("lane", n%100), uint64(1+n%71)) {
					logtest.Check(b, err)
					break
				}
			}
		})
	}
}

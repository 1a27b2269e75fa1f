package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var historyRecords = flag.Int("records", 500_000, "the size of the log in BenchmarkHistory")

// benchPadding makes a record about as large as a real one.
const benchPadding = 300

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// spread runs b.N jobs on some workers, and reports the CPU time of each, the final move included.
func spread(b *testing.B, workers int, job func(s *Store, worker, n int) error) {
	s := open(b, Options{MoveAfter: 3 * time.Second})
	var next atomic.Int64
	var wg sync.WaitGroup
	before := cpuTime(b)
	b.ResetTimer()
	for worker := range workers {
		wg.Go(func() {
			for n := int(next.Add(1)); n <= b.N; n = int(next.Add(1)) {
				if err := job(s, worker, n); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	move(b, s)
	b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N), "cpu-µs/op")
}

// BenchmarkAppend includes the sealing of each record.
func BenchmarkAppend(b *testing.B) {
	for _, lanes := range []int{1, 64, 1000} {
		b.Run(fmt.Sprint("lanes=", lanes), func(b *testing.B) {
			heads := make([]uint64, lanes)
			spread(b, lanes, func(s *Store, worker, _ int) error {
				name, after := fmt.Sprint("lane", worker), heads[worker]
				heads[worker]++
				return s.Append(b.Context(), name, after, records(name, after, 1, benchPadding))
			})
		})
	}
}

func BenchmarkNewLane(b *testing.B) {
	spread(b, 64, func(s *Store, _, n int) error {
		name := fmt.Sprint("document-", n)
		return s.Append(b.Context(), name, 0, records(name, 0, 4, benchPadding))
	})
}

// BenchmarkHistory has some lanes with streams and the rest in the archive.
func BenchmarkHistory(b *testing.B) {
	const lanes, batch = 32, 100
	s := open(b, Options{})
	length := *historyRecords / lanes / batch * batch
	for i := range length / batch * lanes {
		add(b, s, fmt.Sprint("lane", i%lanes), batch, benchPadding)
	}
	move(b, s)
	killed := crash(b, s)
	s = reopen(b, s)
	var inArchive, withStream []string
	for i := range lanes {
		if name := fmt.Sprint("lane", i); s.streams[name] == nil {
			inArchive = append(inArchive, name)
		} else {
			withStream = append(withStream, name)
		}
	}

	for home, names := range map[string][]string{"archive": inArchive, "stream": withStream} {
		b.Run("scan/"+home, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				for _, err := range s.Read(b.Context(), names[i%len(names)], 0) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.N*length)/b.Elapsed().Seconds(), "records/s")
		})
		b.Run("random/"+home, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				for _, err := range s.Read(b.Context(), names[i%len(names)], rand.Uint64N(uint64(length))) {
					check(b, err)
					break
				}
			}
		})
	}
	check(b, s.Close())
	b.Run("open/closed", func(b *testing.B) { benchOpen(b, func() Options { return s.options }) })
	b.Run("open/killed", func(b *testing.B) {
		benchOpen(b, func() Options { return Options{Dir: cloneFolder(b, killed.Dir)} })
	})
}

func BenchmarkOpenNew(b *testing.B) { benchOpen(b, func() Options { return Options{} }) }

// benchOpen times what a gateway needs before it can serve: Open, and the heads that changed.
func benchOpen(b *testing.B, prepare func() Options) {
	var spent time.Duration
	for b.Loop() {
		options := prepare()
		start := time.Now()
		s := open(b, options)
		lanesSince(b, s, ids.Next(start))
		spent += time.Since(start)
		check(b, s.Close())
	}
	b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "ns/op")
}

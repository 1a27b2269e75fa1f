package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

var historyRecords = flag.Int("records", 500_000, "the size of the log in the benchmarks of a history")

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

// BenchmarkSlowHistory has a message for each record, as a gateway with few calls writes them.
func BenchmarkSlowHistory(b *testing.B) {
	for _, lanes := range []int{1, 1000, *historyRecords} {
		b.Run(fmt.Sprint("lanes=", lanes), func(b *testing.B) {
			options := slowHistory(b, lanes)
			start := time.Now()
			s := open(b, options)
			cataloging := time.Since(start)
			b.Run("random", func(b *testing.B) {
				for b.Loop() {
					for _, err := range s.Read(b.Context(), fmt.Sprint("lane", rand.N(lanes)), uint64(rand.N(*historyRecords/lanes))) {
						check(b, err)
						break
					}
				}
				b.ReportMetric(cataloging.Seconds(), "first-open-s")
			})
			check(b, s.Close())
			b.Run("open/closed", func(b *testing.B) { benchOpen(b, func() Options { return options }) })
			b.Run("open/killed", func(b *testing.B) {
				benchOpen(b, func() Options { // JetStream does the same without its index as with a stale one.
					check(b, os.Remove(indexPath(streamFolder(options.Dir, archiveName))))
					return options
				})
			})
		})
	}
}

// slowHistory writes the archive's blocks itself, which spares a sync for each message.
func slowHistory(b *testing.B, lanes int) Options {
	s := open(b, Options{})
	check(b, s.Close())
	archive := streamFolder(s.options.Dir, archiveName)
	check(b, os.RemoveAll(indexPath(archive)))
	for i, block := 0, 1; i < *historyRecords; block++ {
		var data []byte
		for f := newFramer(archiveName, block); i < *historyRecords && len(data) < 4<<20; i++ {
			r := record(fmt.Sprint("lane", i%lanes), uint64(i/lanes+1), events.Accepted, benchPadding)
			headers := fmt.Sprintf("NATS/1.0\r\n%s: %s\r\n\r\n", lastIDHeader, r.ID)
			subject, rest := []byte(subjectOf(archiveName, r.Lane)), append([]byte(headers), r.Raw...)
			frame := f.appendFrame(nil, uint64(i+1), subject, rest)
			frame = slices.Insert(frame, frameHead+len(subject), le.AppendUint32(nil, uint32(len(headers)))...)
			le.PutUint32(frame, uint32(len(frame))|hasHeadersBit)
			data = append(data, frame...)
		}
		check(b, os.WriteFile(blockPath(archive, block), data, 0o600))
	}
	return s.options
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

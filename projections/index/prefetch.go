package index

import (
	"iter"
	"sync"
)

// Records change goroutines in runs of about runBytes, and runsAhead of those may wait.
const runBytes, runsAhead = 1 << 20, 8

// prefetch reads records in a goroutine of its own, which has ended when the loop over them has.
func prefetch(records iter.Seq[unparsed]) iter.Seq[unparsed] {
	return func(yield func(unparsed) bool) {
		runs, stop := make(chan []unparsed, runsAhead), make(chan struct{})
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(stop)
		reader.Go(func() {
			defer close(runs)
			for run := range inRuns(records) {
				select {
				case runs <- run:
				case <-stop:
					return
				}
			}
		})
		for run := range runs {
			for _, record := range run {
				if !yield(record) {
					return
				}
			}
		}
	}
}

func inRuns(records iter.Seq[unparsed]) iter.Seq[[]unparsed] {
	return func(yield func([]unparsed) bool) {
		var run []unparsed
		size := 0
		for record := range records {
			if run, size = append(run, record), size+len(record.raw); size >= runBytes {
				if !yield(run) {
					return
				}
				run, size = make([]unparsed, 0, cap(run)), 0
			}
		}
		yield(run)
	}
}

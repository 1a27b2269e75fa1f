// Package prefetch reads a long sequence ahead of the loop over it, so that the two share the cores.
package prefetch

import (
	"iter"
	"sync"
)

// Items change goroutines in runs of about runBytes, and runsAhead of those may wait.
const runBytes, runsAhead = 256 << 10, 8

// run is some items, which are ready once they have been prepared.
type run[T any] struct {
	items []T
	ready chan struct{}
}

// Ahead yields items in their order. It reads them, each with its size in bytes, in one goroutine, and
// calls prepare for each run of them in another. All have ended when the loop over the items has. An
// item lasts only until the next step.
func Ahead[T any](items iter.Seq2[T, int], prepare func(*T)) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		runs, stop := make(chan run[T], runsAhead), make(chan struct{})
		spent := make(chan []T, runsAhead)
		var workers sync.WaitGroup
		defer workers.Wait()
		defer close(stop)
		workers.Go(func() {
			defer close(runs)
			for read := range inRuns(items, spent) {
				next := run[T]{read, make(chan struct{})}
				workers.Go(func() {
					defer close(next.ready)
					for i := range read {
						prepare(&read[i])
					}
				})
				select {
				case runs <- next:
				case <-stop:
					return
				}
			}
		})
		for next := range runs {
			<-next.ready
			for i := range next.items {
				if !yield(&next.items[i]) {
					return
				}
			}
			clear(next.items)
			select {
			case spent <- next.items[:0]:
			default:
			}
		}
	}
}

// inRuns fills the spent runs again. It counts an item as at least minBytes, so that a run of empty ones ends too.
func inRuns[T any](items iter.Seq2[T, int], spent <-chan []T) iter.Seq[[]T] {
	const minBytes = 256
	return func(yield func([]T) bool) {
		var read []T
		total := 0
		for item, size := range items {
			read = append(read, item)
			if total += max(size, minBytes); total >= runBytes {
				if !yield(read) {
					return
				}
				select {
				case read = <-spent:
				default:
					read = make([]T, 0, len(read))
				}
				total = 0
			}
		}
		yield(read)
	}
}

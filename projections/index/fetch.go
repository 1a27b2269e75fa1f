package index

import (
	"context"
	"iter"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections"
)

// Records change goroutines in runs of about runBytes, and runsAhead of those may wait.
const runBytes, runsAhead = 256 << 10, 8

// fetched is a record with its event, or the error in its place.
type fetched struct {
	record  events.Record
	err     error
	event   *events.Event
	openErr error
}

// fetchedRun is a run of records, which is ready once its goroutine is done.
type fetchedRun struct {
	records []fetched
	ready   chan struct{}
}

// prefetch reads records in one goroutine, and calls fetch for each run of them in another. All have
// ended when the loop over the records has.
func prefetch(records iter.Seq[unparsed], fetch func(unparsed, *fetched)) iter.Seq[*fetched] {
	return func(yield func(*fetched) bool) {
		runs, stop := make(chan fetchedRun, runsAhead), make(chan struct{})
		var workers sync.WaitGroup
		defer workers.Wait()
		defer close(stop)
		workers.Go(func() {
			defer close(runs)
			for read := range inRuns(records) {
				run := fetchedRun{make([]fetched, len(read)), make(chan struct{})}
				workers.Go(func() {
					defer close(run.ready)
					for i := range read {
						fetch(read[i], &run.records[i])
					}
				})
				select {
				case runs <- run:
				case <-stop:
					return
				}
			}
		})
		for run := range runs {
			<-run.ready
			for i := range run.records {
				if !yield(&run.records[i]) {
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
		for next := range records {
			run = append(run, next)
			if size += len(next.raw); size >= runBytes {
				if !yield(run) {
					return
				}
				run, size = make([]unparsed, 0, cap(run)), 0
			}
		}
		yield(run)
	}
}

func (x *Index) fetch(ctx context.Context, next unparsed, f *fetched) {
	if f.record, f.err = next.parse(); f.err != nil {
		return
	}
	key := x.key
	if !needsBody(&f.record.Header) {
		key = nil
	}
	e, err := key.Open(&f.record)
	f.event, f.openErr, f.err = &e, err, projections.FillErased(ctx, x.log, key, &f.record, &e)
}

// needsBody is false for the commonest events, of which the index keeps only what their headers say.
// Opening them would take a quarter of a rebuild.
func needsBody(h *events.Header) bool {
	switch h.Kind {
	case events.Dispatched, events.AttemptEnded, events.Polled, events.Concluded:
		return false
	case events.Approved:
		return !h.By.IsZero()
	default:
		return true
	}
}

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

// prefetch reads records, and calls fetch for each, in a goroutine of its own. That has ended when the
// loop over them has.
func prefetch(records iter.Seq[unparsed], fetch func(unparsed, *fetched)) iter.Seq[*fetched] {
	return func(yield func(*fetched) bool) {
		runs, stop := make(chan []fetched, runsAhead), make(chan struct{})
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(stop)
		reader.Go(func() {
			defer close(runs)
			for run := range inRuns(records, fetch) {
				select {
				case runs <- run:
				case <-stop:
					return
				}
			}
		})
		for run := range runs {
			for i := range run {
				if !yield(&run[i]) {
					return
				}
			}
		}
	}
}

func inRuns(records iter.Seq[unparsed], fetch func(unparsed, *fetched)) iter.Seq[[]fetched] {
	return func(yield func([]fetched) bool) {
		var run []fetched
		size := 0
		for next := range records {
			run = append(run, fetched{})
			fetch(next, &run[len(run)-1])
			if size += len(next.raw); size >= runBytes {
				if !yield(run) {
					return
				}
				run, size = make([]fetched, 0, cap(run)), 0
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

package index

import (
	"context"
	"iter"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/prefetch"
)

// Opened is a record, with its event if that was wanted.
type Opened struct {
	Record  events.Record
	Event   *events.Event
	OpenErr error
}

// fetched is that, or the error in its place.
type fetched struct {
	Opened
	err error
}

// fetch parses records, and calls open for them, ahead of the loop over them and concurrently.
func fetch(records iter.Seq[unparsed], open func(*fetched)) iter.Seq[*fetched] {
	sized := func(yield func(fetched, int) bool) {
		for next := range records {
			if !yield(fetched{Opened{Record: events.Record{Raw: next.raw}}, next.err}, len(next.raw)) {
				return
			}
		}
	}
	return prefetch.Ahead(sized, func(f *fetched) {
		if f.Record, f.err = (unparsed{raw: f.Record.Raw, err: f.err}).parse(); f.err == nil {
			open(f)
		}
	})
}

// open gives a record as much of its event as the index needs.
func (x *Index) open(ctx context.Context, f *fetched) {
	key := x.key
	if !needsBody(&f.Record.Header) {
		key = nil
	}
	e, err := key.Open(&f.Record)
	f.Event, f.OpenErr, f.err = &e, err, projections.FillErased(ctx, x.log, key, &f.Record, &e)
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

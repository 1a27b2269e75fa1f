package store

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

var (
	errMissing = errors.New("records are missing")
	errEnough  = errors.New("the caller wants no more records")
)

// Lanes names, in order, every lane that has a record with an id above since, and some others. It
// reads none of their records.
func (s *Store) Lanes(ctx context.Context, since events.ID) ([]string, error) {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.backlog.lanes))
	streams := append(slices.Collect(maps.Values(s.streams)), s.archive)
	s.mu.Unlock()
	for _, st := range streams {
		names = st.catalog.appendSince(names, since)
	}
	err := s.despiteCatalog(ctx, func() error {
		shelved, err := s.shelf.lanesSince(since) // The shelf comes last, as blocks go there.
		names = append(names, shelved...)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Read yields a lane's records in stored order, from the first one at or after a position. Where
// records cannot be read it yields an *events.DamageError and carries on. The records share memory
// with the store and must not be changed.
func (s *Store) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		r := reader{store: s, lane: lane, next: max(from, 1), yield: yield}
		err := s.despiteCatalog(ctx, func() error { return r.readToEnd(ctx) })
		if err != nil && !errors.Is(err, errEnough) {
			yield(events.Record{}, err)
		}
	}
}

// reader is one pass over a lane.
type reader struct {
	store *Store
	lane  string
	yield func(events.Record, error) bool
	contents

	next uint64 // the position that should come next
	// A part begins with records that were wanted or had earlier, and those are passed over.
	// Further in, a record out of place is for the caller to see.
	catchingUp bool
	// Why something could not be read. It is reported once records prove to be missing, since the
	// journal may have made up for them.
	unread error
}

// readToEnd goes on where it was when the lane's parts are replaced under it.
func (r *reader) readToEnd(ctx context.Context) error {
	for {
		if err := r.read(ctx); !errors.Is(err, errReplaced) {
			return err
		}
	}
}

func (r *reader) read(ctx context.Context) error {
	l, err := r.store.acquire(r.lane)
	if err != nil {
		return err
	}
	r.store.mu.Lock()
	r.contents = l.contents
	r.store.mu.Unlock()
	l.release()

	if len(r.tail) == 0 || r.next < r.tail[0].position {
		for _, p := range r.parts() {
			if err := r.readPart(ctx, p); err != nil {
				return err
			}
		}
	}
	for _, e := range entriesFrom(r.tail, r.next) {
		if err := r.emit(e.raw); err != nil {
			return err
		}
	}
	if r.unread != nil {
		return r.reportDamage()
	}
	return nil
}

func (r *reader) readPart(ctx context.Context, p *part) error {
	start, err := r.store.seek(p, r.next)
	if err != nil {
		return err
	}
	if r.next > p.last.last && p.last.last > 0 {
		r.unread = nil // Whatever was wrong so far lies before the position wanted.
	}
	r.catchingUp = true
	for i := start; i < p.messages(); i++ {
		var data []byte
		if i > start {
			var at location
			if at, err = r.store.locate(p, i); err == nil {
				data, err = p.stream.read(at)
			}
		} else {
			// Most reads end in their first message. The rest would only flush the cache.
			var m *message
			if m, err = r.store.fetch(p, i); err == nil {
				data = m.from(r.next)
			}
		}
		if isDamage(err) {
			r.unread = errUnreadable
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = r.emit(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// emit yields the records that lie end to end in data.
func (r *reader) emit(data []byte) error {
	for len(data) > 0 {
		record, err := events.ParseRecord(data)
		if err != nil {
			r.unread = errUnreadable
			break
		}
		data = data[len(record.Raw):]
		if record.Position > r.next && (r.unread != nil || record.Kind != events.Recovered) {
			if err := r.reportDamage(); err != nil {
				return err
			}
		}
		r.unread = nil
		if r.catchingUp && record.Position < r.next {
			continue
		}
		r.catchingUp, r.next = false, max(r.next, record.Position+1)
		if !r.yield(record, nil) {
			return errEnough
		}
	}
	return nil
}

func (r *reader) reportDamage() error {
	damage := &events.DamageError{Lane: r.lane, Position: r.next, Cause: r.unread}
	if r.unread == nil {
		damage.Cause = errMissing
	}
	if !r.yield(events.Record{}, damage) {
		return errEnough
	}
	return nil
}

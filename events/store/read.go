package store

import (
	"context"
	"errors"
	"iter"

	"github.com/inturn-gateway/inturn/events"
)

var (
	errMissing = errors.New("records are missing")
	errEnough  = errors.New("the caller wants no more records")
)

// Read yields a lane's records in stored order, from the first one at or after a position. Where
// records cannot be read it yields an *events.DamageError and carries on. The records share memory
// with the store and must not be changed.
func (s *Store) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		r := reader{store: s, lane: lane, next: max(from, 1), yield: yield}
		err := r.read(ctx)
		for errors.Is(err, errReplaced) {
			err = r.read(ctx)
		}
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

func (r *reader) read(ctx context.Context) error {
	l, err := r.store.acquire(ctx, r.lane)
	if err != nil {
		return err
	}
	r.store.mu.Lock()
	r.contents = l.contents
	r.store.mu.Unlock()
	l.release()

	if len(r.tail) == 0 || r.next < r.tail[0].position {
		for _, p := range []*part{&r.archived, &r.own} {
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
	if r.next <= p.last.last {
		r.catchingUp = true
		seq, err := r.begin(ctx, p)
		for err == nil && seq <= p.last.seq {
			seq, err = r.readMessage(ctx, p, seq)
		}
		if err != nil {
			return err
		}
	} else if p.last.seq > 0 && p == &r.own {
		r.unread = nil // Whatever is wrong in the archive lies before the position wanted.
	}
	if p.broken {
		r.unread = errUnreadable
	}
	return nil
}

// begin finds the place in a part. The first message goes through the cache, as most reads end in it.
func (r *reader) begin(ctx context.Context, p *part) (next uint64, err error) {
	seq, exact, err := r.store.seek(ctx, p, r.next)
	if err != nil {
		return 0, err
	}
	m, cached := r.store.cache.Get(messageKey{p.stream, seq})
	if !cached || !exact {
		if m, err = r.store.fetch(ctx, p, seq); isDamage(err) {
			return seq, nil
		} else if err != nil {
			return 0, err
		}
	}
	if m.seq > p.last.seq {
		return seq, nil
	}
	return m.seq + 1, r.emit(m.from(r.next))
}

func (r *reader) readMessage(ctx context.Context, p *part, seq uint64) (next uint64, err error) {
	m, err := p.get(ctx, seq)
	switch {
	case isDamage(err):
		r.unread = err
		if p.subject != "" {
			return max(seq+1, p.last.seq), nil // The search for the next message failed as a whole.
		}
		return seq + 1, nil
	case err != nil:
		return 0, err
	}
	return m.seq + 1, r.emit(m.Data)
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
	for _, st := range []*stream{r.archived.stream, r.own.stream} {
		if st != nil {
			st.suspect()
		}
	}
	damage := &events.DamageError{Lane: r.lane, Position: r.next, Cause: r.unread}
	if r.unread == nil {
		damage.Cause = errMissing
	}
	if !r.yield(events.Record{}, damage) {
		return errEnough
	}
	return nil
}

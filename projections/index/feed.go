package index

import (
	"bytes"
	"context"

	"github.com/inturn-gateway/inturn/events"
)

// feed is a merge's place in one lane.
type feed struct {
	lane string
	id   events.ID // of the next record

	ahead []unparsed
	size  int // of the records ahead

	from   uint64    // the first position not yet read
	fromID events.ID // of the record there
	ended  bool
}

// unparsed is a record, or the error in its place. It is a copy, as the log's own bytes would keep
// a whole stored message alive.
type unparsed struct {
	id  events.ID
	raw []byte
	err error
}

func (u unparsed) parse() (events.Record, error) {
	if u.err != nil {
		return events.Record{}, u.err
	}
	return events.ParseRecord(u.raw)
}

// fill reads the next record, and as many more as fit in room bytes.
func (f *feed) fill(ctx context.Context, log events.Log, room int) error {
	start := f.from
	for record, err := range log.Read(ctx, f.lane, start) {
		if ignoreDamage(err) != nil {
			return err
		}
		// A later read would pass over a record that is out of place, so only one in place can wait.
		inPlace := err == nil && record.Position == f.from
		if inPlace && f.from > start && f.size+len(record.Raw) > room {
			f.fromID = record.ID
			return nil
		}
		f.ahead, f.size = append(f.ahead, unparsed{record.ID, bytes.Clone(record.Raw), err}), f.size+len(record.Raw)
		f.from = max(f.from, record.Position, record.Position+1) // a wild position must not wrap round
	}
	f.ended = true
	return nil
}

// pop takes the first of what is ahead.
func (f *feed) pop() unparsed {
	first := f.ahead[0]
	f.ahead[0], f.ahead, f.size = unparsed{}, f.ahead[1:], f.size-len(first.raw)
	if len(f.ahead) == 0 {
		f.ahead, f.id = nil, f.fromID
	}
	return first
}

// settle gives the feed the id of the record at hand. Damage keeps that of the record before it.
func (f *feed) settle() {
	if len(f.ahead) > 0 && f.ahead[0].err == nil {
		f.id = f.ahead[0].id
	}
}

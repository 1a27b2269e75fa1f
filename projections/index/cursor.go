package index

import (
	"bytes"
	"context"

	"github.com/inturn-gateway/inturn/events"
)

// laneCursor is how far a merge has read one lane.
type laneCursor struct {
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
func (c *laneCursor) fill(ctx context.Context, log events.Log, room int) error {
	start := c.from
	for record, err := range log.Read(ctx, c.lane, start) {
		if events.IgnoreDamage(err) != nil {
			return err
		}
		// A later read would pass over a record that is out of place, so only one in place can wait.
		inPlace := err == nil && record.Position == c.from
		if inPlace && c.from > start && c.size+len(record.Raw) > room {
			c.fromID = record.ID
			return nil
		}
		c.ahead, c.size = append(c.ahead, unparsed{record.ID, bytes.Clone(record.Raw), err}), c.size+len(record.Raw)
		c.from = max(c.from, record.Position, record.Position+1) // a wild position must not wrap round
	}
	c.ended = true
	return nil
}

// pop takes the first of what is ahead.
func (c *laneCursor) pop() unparsed {
	first := c.ahead[0]
	c.ahead[0], c.ahead, c.size = unparsed{}, c.ahead[1:], c.size-len(first.raw)
	if len(c.ahead) == 0 {
		c.ahead, c.id = nil, c.fromID
	}
	return first
}

// updateID gives the cursor the id of its next record. Damage keeps that of the record before it.
func (c *laneCursor) updateID() {
	if len(c.ahead) > 0 && c.ahead[0].err == nil {
		c.id = c.ahead[0].id
	}
}

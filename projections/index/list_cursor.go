package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/kv"
)

// listCursor is a place in a list, which moves one way. It holds one chunk, and a chunk is filed
// under its last id.
type listCursor struct {
	tx         reader
	start, end []byte // of the list's keys
	backwards  bool

	chunk []entry // in the order of the walk
	at    int
}

// openList returns a cursor on the first entry beyond an id or, given zero, on the first of all.
func openList(tx reader, l list, from events.ID, backwards bool) *listCursor {
	c := &listCursor{tx: tx, start: listsBucket.key(l.prefix()), backwards: backwards}
	if c.end = kv.PrefixEnd(c.start); backwards {
		from = cmp.Or(from, lastID)
	}
	c.skipPast(from)
	return c
}

func (c *listCursor) valid() bool  { return c.at < len(c.chunk) }
func (c *listCursor) entry() entry { return c.chunk[c.at] }

// compare orders ids as the walk meets them.
func (c *listCursor) compare(a, b events.ID) int {
	if c.backwards {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func (c *listCursor) next() {
	if c.at++; !c.valid() {
		c.loadBeyond(c.chunk[c.at-1].id)
	}
}

// skipTo moves on to the first entry at or beyond an id.
func (c *listCursor) skipTo(id events.ID) { c.skip(id, 0) }

// skipPast moves on to the first entry beyond an id.
func (c *listCursor) skipPast(id events.ID) { c.skip(id, 1) }

func (c *listCursor) skip(id events.ID, least int) {
	find := func() bool {
		c.at = sort.Search(len(c.chunk), func(i int) bool { return c.compare(c.chunk[i].id, id) >= least })
		return c.valid()
	}
	if find() {
		return
	}
	if c.load(c.tx.tx.First(slices.Concat(c.start, id[:]), c.end)); !find() && (c.backwards || len(c.chunk) > 0) {
		c.loadBeyond(id)
	}
}

// loadBeyond loads the nearest chunk that is filed beyond an id.
func (c *listCursor) loadBeyond(id events.ID) {
	if c.backwards {
		c.load(c.tx.tx.Last(c.start, slices.Concat(c.start, id[:])))
	} else {
		c.load(c.tx.tx.First(slices.Concat(c.start, id[:], []byte{0}), c.end))
	}
}

func (c *listCursor) load(_, b []byte) {
	c.chunk, c.at = c.chunk[:0], 0
	names := string(b) // one copy for all lanes
	for offset := len(events.ID{}); offset < len(b); offset += len(events.ID{}) {
		lane, rest, _ := bytes.Cut(b[offset:], []byte{0})
		number, size := binary.Uvarint(rest)
		if size <= 0 {
			break
		}
		c.chunk = append(c.chunk, entry{events.ID(b[offset-len(events.ID{}):]), names[offset : offset+len(lane)], number})
		offset += len(lane) + 1 + size
	}
	if c.backwards {
		slices.Reverse(c.chunk)
	}
}

package store

import (
	"errors"
	"iter"
	"sort"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// messageBytes is the size up to which records are packed into one message. A larger record
	// has a message to itself.
	messageBytes = 64 << 10
	// cachedMessages is how many messages are kept for reads of a few records.
	cachedMessages = 128
)

// message is a stored message of one lane, with the place of each record in it.
type message struct {
	span
	head   events.Head
	data   []byte
	places []place
}

// span says which positions the message at a sequence holds.
type span struct{ seq, first, last uint64 }

type place struct {
	position uint64
	offset   int
}

type messageKey struct {
	stream *stream
	seq    uint64
}

// isDamage tells stored bytes that are bad from a request that failed.
func isDamage(err error) bool {
	return errors.Is(err, errUnreadable) || errors.Is(err, events.ErrMalformed)
}

// remember parses a message and puts it in the cache.
func (s *Store) remember(st *stream, raw stored) (*message, error) {
	m := &message{data: raw.Data}
	offset := 0
	for r, err := range events.ParseRecords(raw.Data) {
		if err != nil {
			return nil, err
		}
		m.places, m.head = append(m.places, place{r.Position, offset}), r.Head()
		offset += len(r.Raw)
	}
	if len(m.places) == 0 {
		return nil, errUnreadable
	}
	m.span = span{raw.seq, m.places[0].position, m.head.Position}
	if len(m.data) <= messageBytes {
		s.cache.Add(messageKey{st, m.seq}, m)
	}
	return m, nil
}

// from returns the message's bytes from the first record at or after a position, or else its last.
func (m *message) from(position uint64) []byte {
	i := sort.Search(len(m.places)-1, func(i int) bool { return m.places[i].position >= position })
	return m.data[m.places[i].offset:]
}

// pack splits entries into the runs that each make one message.
func pack(entries []entry) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		start, size := 0, 0
		for i, e := range entries {
			if size += len(e.raw); size > messageBytes && i > start {
				if !yield(entries[start:i]) {
					return
				}
				start, size = i, len(e.raw)
			}
		}
		if start < len(entries) {
			yield(entries[start:])
		}
	}
}

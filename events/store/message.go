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
	cachedMessages = 64
)

// message is a stored message of one lane, with the place of each record in it.
type message struct {
	head   events.Head
	data   []byte
	places []place
}

type place struct {
	position uint64
	offset   int
}

type messageKey struct {
	stream *stream
	at     location
}

// isDamage tells stored bytes that are bad from a request that failed.
func isDamage(err error) bool {
	return errors.Is(err, errUnreadable) || errors.Is(err, events.ErrMalformed)
}

// fetch returns a part's message through the cache.
func (s *Store) fetch(p *part, index int) (*message, error) {
	s.noteRead()
	at, err := s.locate(p, index)
	if err != nil {
		return nil, err
	}
	key := messageKey{p.stream, at}
	if m, ok := s.cache.Get(key); ok {
		return m, nil
	}
	data, err := p.stream.read(at)
	if err != nil {
		return nil, err
	}
	m, offset := &message{data: data}, 0
	for r, err := range events.ParseRecords(data) {
		if err != nil {
			return nil, err
		}
		m.places, m.head = append(m.places, place{r.Position, offset}), r.Head()
		offset += len(r.Raw)
	}
	if len(m.places) == 0 {
		return nil, errUnreadable
	}
	if len(data) <= messageBytes {
		s.cache.Add(key, m)
	}
	return m, nil
}

func (m *message) spanAt(index int) span { return span{index, m.places[0].position, m.head.Position} }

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

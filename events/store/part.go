package store

import "github.com/inturn-gateway/inturn/events"

// part is the messages of one lane in one stream, or on the shelf.
type part struct {
	stream *stream
	lane   string
	page        // the locations in memory; the shelf's catalog has those before them
	last   span // of the last readable message; zero if there is none
}

// span says which positions a part's message holds.
type span struct {
	index       int
	first, last uint64
}

func (p *part) messages() int { return p.first + len(p.locations) }

// partOf returns a lane's part of a stream, which may be nil. Its last span is yet to be found.
func partOf(st *stream, lane string) part {
	if st == nil {
		return part{}
	}
	return part{stream: st, lane: lane, page: page{locations: st.catalog.locations(lane)}}
}

// locate returns where a part's message lies.
func (s *Store) locate(p *part, index int) (location, error) {
	if index >= p.first {
		return p.locations[index-p.first], nil
	}
	if p.stream.replaced.Load() {
		return location{}, errReplaced
	}
	return s.shelf.locate(p.lane, index)
}

// findEnd sets a part's last span, and returns its last readable record.
func (s *Store) findEnd(p *part) (events.Head, error) {
	for i := p.messages() - 1; i >= 0; i-- {
		m, err := s.fetch(p, i)
		if err == nil {
			p.last = m.spanAt(i)
			return m.head, nil
		}
		if !isDamage(err) {
			return events.Head{}, err
		}
	}
	return events.Head{}, nil
}

// seek returns the index of the message at which to begin reading for a position.
func (s *Store) seek(p *part, position uint64) (int, error) {
	if p.last.last == 0 {
		return 0, nil
	}
	if position > p.last.last {
		return p.last.index + 1, nil
	}
	// The message wanted comes after below, and is above or else no later than limit.
	below, above, limit := span{index: -1}, p.last, p.last.index-1
	for step := 0; above.first > position; step++ {
		if below.index >= limit || below.last+1 == position {
			return below.index + 1, nil
		}
		// Interpolation is quick where messages are alike. Halving now and then bounds the rest.
		share := 0.5
		if step%3 != 2 {
			share = float64(position-below.last-1) / float64(above.first-below.last-1)
		}
		guess := min(limit, below.index+1+int(share*float64(limit-below.index)))
		switch m, err := s.fetch(p, guess); {
		case isDamage(err):
			limit = guess - 1 // To begin too early costs only time.
		case err != nil:
			return 0, err
		case m.head.Position < position:
			below = m.spanAt(guess)
		default:
			above, limit = m.spanAt(guess), guess-1
		}
	}
	return above.index, nil
}

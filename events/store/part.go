package store

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/inturn-gateway/inturn/events"
)

// part is the messages of one lane in one stream.
type part struct {
	stream  *stream // nil if there are none
	subject string  // in the archive; empty in a lane's own stream
	last    span    // of the last readable message
	broken  bool    // unreadable messages follow that one
	known   *landmarks
}

// findOwn finds the end of a lane's own stream.
func (s *Store) findOwn(ctx context.Context, st *stream) (part, events.Head, error) {
	if st == nil {
		return part{}, events.Head{}, nil
	}
	p := part{stream: st, known: new(landmarks)}
	for seq := st.last.Load(); seq > 0; seq-- {
		m, err := s.fetch(ctx, &p, seq)
		if err == nil {
			p.last = m.span
			return p, m.head, nil
		}
		if !isDamage(err) {
			return part{}, events.Head{}, err
		}
		if !p.broken {
			p.broken = true
			st.suspect()
		}
	}
	return p, events.Head{}, nil
}

// get returns the part's next message at or after seq, which in a lane's own stream is the one at seq.
func (p *part) get(ctx context.Context, seq uint64) (stored, error) {
	if p.subject == "" || seq == p.last.seq {
		return p.stream.get(ctx, seq)
	}
	return p.stream.getNext(ctx, p.subject, seq)
}

// fetch is get through the cache.
func (s *Store) fetch(ctx context.Context, p *part, seq uint64) (*message, error) {
	if m, ok := s.cache.Get(messageKey{p.stream, seq}); ok && p.subject == "" {
		return m, nil
	}
	raw, err := p.get(ctx, seq)
	if err != nil {
		return nil, err
	}
	m, err := s.remember(p.stream, raw)
	if err == nil {
		p.known.add(m.span)
	}
	return m, err
}

// seek returns the sequence at which to begin reading for a position at or before the part's last.
// Exact says that the lane has a message there, and that it holds the position.
func (s *Store) seek(ctx context.Context, p *part, position uint64) (seq uint64, exact bool, err error) {
	below, above := p.known.around(position, p.last)
	limit := above.seq - 1 // No message after this and before above is worth a look.
	for step := 0; above.first > position; step++ {
		if below.seq >= limit || below.last+1 == position {
			return below.seq + 1, false, nil
		}
		guess := below.seq + 1 + (limit-below.seq)/2
		switch {
		case step == 0 && below.seq == 0:
			guess = 1 // A part may begin at any position, and anywhere in the archive.
		case step%4 != 3:
			// Interpolation is quick where messages are alike. Halving in between bounds the rest.
			share := float64(position-below.last-1) / float64(above.first-below.last-1)
			guess = min(limit, below.seq+1+uint64(share*float64(limit-below.seq)))
		}
		switch m, err := s.fetch(ctx, p, guess); {
		case isDamage(err):
			limit = guess - 1 // To begin too early costs only time.
		case err != nil:
			return 0, false, err
		case m.last < position:
			below = m.span
		default:
			if limit = guess - 1; m.seq < above.seq {
				above = m.span
			}
		}
	}
	return above.seq, true, nil
}

// landmarks are the spans of some of a part's messages, in order, from which searches set out.
type landmarks struct {
	mu    sync.Mutex
	spans []span
}

const maxLandmarks = 256

func (k *landmarks) add(s span) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.spans) == maxLandmarks {
		for i := range maxLandmarks / 2 {
			k.spans[i] = k.spans[2*i]
		}
		k.spans = k.spans[:maxLandmarks/2]
	}
	i := sort.Search(len(k.spans), func(i int) bool { return k.spans[i].seq >= s.seq })
	if i == len(k.spans) || k.spans[i].seq != s.seq {
		k.spans = slices.Insert(k.spans, i, s)
	}
}

// around returns the nearest known message that ends before a position, if there is one, and the
// nearest that does not, which is last at most.
func (k *landmarks) around(position uint64, last span) (below, above span) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := sort.Search(len(k.spans), func(i int) bool { return k.spans[i].last >= position })
	if i > 0 {
		below = k.spans[i-1]
	}
	if i < len(k.spans) && k.spans[i].seq < last.seq {
		return below, k.spans[i]
	}
	return below, last
}

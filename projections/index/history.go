package index

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/search"
)

const (
	// A page ends after searchFor or, once it has a ticket to show, after searchOnFor.
	searchFor, searchOnFor = time.Second, 80 * time.Millisecond

	// Tickets are examined a window at a time, so that the log is read in runs. The first
	// window is small, for recent matches, and the next ones grow while they are quick.
	firstWindow, largestWindow = 256, 64 << 10
	// A window that outlasts slowWindow is given up for a smaller one.
	quickWindow, slowWindow = 300 * time.Millisecond, 3 * time.Second
)

// Found is a page of a search.
type Found struct {
	Tickets    []*lanes.Ticket // newest first
	Next       string
	SearchedTo time.Time
}

// History searches the tickets that are written in the index, as far as a view sees them.
func (x *Index) History(ctx context.Context, v access.View, q *api.HistoryQuery) (Found, error) {
	if q.Cursor != "" && q.Text != "" { // the recent ones have been looked at
		return x.search(ctx, v, q, 16*firstWindow)
	}
	return x.search(ctx, v, q, firstWindow)
}

func (x *Index) search(ctx context.Context, v access.View, q *api.HistoryQuery, size int) (Found, error) {
	before, err := parseCursor(q.Cursor)
	if err != nil {
		return Found{}, err
	}
	if until := firstIDAt(q.Until); !q.Until.IsZero() && (before.IsZero() || until.Compare(before) < 0) {
		before = until
	}
	s := &searcher{Index: x, view: v, query: q, before: before}
	if q.Text != "" {
		s.text = search.For(q.Text)
	}
	began := time.Now()
	for budget := searchFor; !s.ended; {
		took, err := s.searchWindow(ctx, size)
		switch {
		case errors.Is(err, errSlowWindow):
			size = max(1, size/16)
			continue
		case err != nil:
			return Found{}, err
		case len(s.found.Tickets) > 0:
			budget = searchOnFor
		case took < quickWindow:
			size = min(size*4, largestWindow)
		}
		if !s.ended && (s.full() || time.Since(began) > budget) {
			s.found.Next = s.before.String()
			break
		}
	}
	return s.found, nil
}

// firstIDAt returns an id below all those of a time and later, and never zero.
func firstIDAt(t time.Time) events.ID {
	milliseconds := uint64(max(1, t.Add(time.Millisecond-1).UnixMilli())) // It is positive.
	return ulid.MustNew(min(milliseconds, ulid.MaxTime()), nil)
}

var errSlowWindow = errors.New("the window has too many large tickets")

// searcher is one call of History.
type searcher struct {
	*Index
	view  access.View
	query *api.HistoryQuery
	text  *search.Text // nil if the query has none

	before events.ID // the tickets from here on have been examined
	ended  bool
	found  Found
	weight int
}

func (s *searcher) full() bool {
	return len(s.found.Tickets) == s.query.Size() || s.weight > api.PageBytes
}

func (s *searcher) searchWindow(ctx context.Context, size int) (took time.Duration, _ error) {
	if err := s.searches.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer s.searches.Release(1)
	began, window := time.Now(), s.nextWindow(size)
	sifting := ctx
	if size > 1 {
		var cancel context.CancelFunc
		sifting, cancel = context.WithTimeoutCause(ctx, slowWindow, errSlowWindow)
		defer cancel()
	}
	if err := s.siftWindow(sifting, window); err != nil {
		return 0, cmp.Or(context.Cause(sifting), err)
	}
	for i := range window {
		if s.full() || i > 0 && window[i].likely && time.Since(began) > slowWindow {
			return time.Since(began), nil
		}
		if err := s.take(ctx, &window[i]); err != nil {
			return 0, err
		}
	}
	s.ended = len(window) < size
	return time.Since(began), nil
}

// nextWindow returns the next tickets of the narrowest list that the query names, newest first.
func (s *searcher) nextWindow(size int) []examined {
	l, since := allTickets(), firstIDAt(s.query.Since)
	if s.query.Caller != "" {
		l = agentTickets(s.key.ActorPseudonym(s.query.Caller))
	}
	return view(s.Index, func(tx reader) (window []examined) {
		for e := range walkIn(tx, l, scope{s.view, s.query.Lane}, s.before, true) {
			if len(window) == size || e.id.Compare(since) < 0 {
				break
			}
			window = append(window, examined{id: e.id, ref: api.Ref{Lane: e.lane, Ticket: e.number}})
		}
		return window
	})
}

// take moves the search past a ticket, and adds it to the page if it matches.
func (s *searcher) take(ctx context.Context, t *examined) error {
	if t.likely && t.positions != nil {
		history, err := s.history(ctx, t.ref.Lane, t.positions)
		if events.IgnoreDamage(err) != nil {
			return err
		}
		if ticket := lanes.Fold(history); ticket != nil && err == nil && s.matches(ticket, history) {
			s.found.Tickets, s.weight = append(s.found.Tickets, ticket), s.weight+projections.Weight(ticket)
		}
	}
	s.before, s.found.SearchedTo = t.id, t.id.Timestamp().UTC()
	return nil
}

// matches goes only by what the view sees, or a search could spell out the rest.
func (s *searcher) matches(t *lanes.Ticket, history []*events.Event) bool {
	byRef := s.text == nil || s.text.InRef(projections.Ref(t))
	switch s.view.Of(t) {
	case access.Whole:
		return byRef || slices.ContainsFunc(history, s.text.In)
	case access.Outline:
		return byRef && s.query.Caller == ""
	default:
		return false
	}
}

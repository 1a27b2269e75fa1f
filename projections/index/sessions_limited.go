package index

import (
	"context"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// A session's row counts its calls in all lanes. So for a view of some lanes, sessions are made from
// the latest calls in those lanes: this many for the list, and for one session this many events.
const limitedCalls, limitedEvents = 1000, 5000

// limitedSession is a session as far as some of its calls show it.
type limitedSession struct {
	api.Session
	start events.ID
}

// limitedSessions returns a page of the sessions that have called in a view's lanes or hold a grant there.
func (x *Index) limitedSessions(ctx context.Context, v access.View, before events.ID, size int, grants map[string][]api.Grant) (api.Sessions, error) {
	calls := view(x, func(tx reader) []entry {
		calls := first(walkIn(tx, allTickets(), scope{view: v}, events.ID{}, true), limitedCalls)
		for i := range calls {
			calls[i].number = acceptedAt(tx, calls[i].lane, calls[i].number)
		}
		return calls
	})
	byID, err := x.foldSessions(ctx, v, calls)
	for id := range grants {
		if byID[id] == nil && err == nil {
			byID[id], err = x.limitedSession(ctx, v, id)
		}
	}
	if err != nil {
		return api.Sessions{}, err
	}
	list := api.Sessions{Sessions: []api.Session{}}
	maps.DeleteFunc(byID, func(_ string, s *limitedSession) bool {
		return s == nil || !before.IsZero() && s.start.Compare(before) >= 0
	})
	for _, s := range slices.SortedFunc(maps.Values(byID), func(a, b *limitedSession) int { return b.start.Compare(a.start) }) {
		if len(list.Sessions) == size {
			list.Next = before.String()
			break
		}
		s.Grants = grants[s.ID]
		list.Sessions, before = append(list.Sessions, s.Session), s.start
	}
	return list, nil
}

// limitedSession gives nil for a session that has made no call in the view's lanes.
func (x *Index) limitedSession(ctx context.Context, v access.View, id string) (*limitedSession, error) {
	byID, err := x.foldSessions(ctx, v, view(x, func(tx reader) []entry {
		return first(walkIn(tx, sessionEvents(id), scope{view: v}, events.ID{}, true), limitedEvents)
	}))
	return byID[id], err
}

// foldSessions makes sessions, by id, of the accepted events among entries, which come newest first.
func (x *Index) foldSessions(ctx context.Context, v access.View, entries []entry) (map[string]*limitedSession, error) {
	byID := map[string]*limitedSession{}
	slices.Reverse(entries)
	for part := range slices.Chunk(entries, fetchSize) {
		found, err := x.eventsOf(ctx, part)
		if err != nil {
			return nil, err
		}
		for _, e := range found {
			if e.Kind != events.Accepted || e.Admission == nil || v.OfAccepted(e) != access.Whole {
				continue
			}
			session := events.Session{ID: e.By.String()}
			if e.Admission.Session != nil {
				session = *e.Admission.Session
			}
			if byID[session.ID] == nil {
				byID[session.ID] = &limitedSession{start: e.ID, Session: api.Session{
					ID: session.ID, Agent: e.Actor, Name: session.Name, Process: session.Process, State: x.SessionState(session.ID), FirstCall: e.Time,
				}}
			}
			s := byID[session.ID]
			s.LastCall, s.Calls = e.Time, s.Calls+1
			s.Recent = append(s.Recent[max(0, len(s.Recent)+1-recentCalls):], api.Ref{Lane: e.Lane, Ticket: e.Ticket}.String())
		}
	}
	return byID, nil
}

// acceptedAt returns the position of a ticket's first event, or 0.
func acceptedAt(tx reader, lane string, ticket uint64) uint64 {
	if positions := decodeTicket(tx.get(ticketsBucket, numbered(lane, ticket))).positions; len(positions) > 0 {
		return positions[0]
	}
	return 0
}

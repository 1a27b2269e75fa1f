package index

import (
	"context"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// fetchSize is how many events are held with their bodies at once while a page is made.
const fetchSize = 128

// Activity returns a page of the events that a view sees, in the order of their ids.
func (x *Index) Activity(ctx context.Context, v access.View, q api.ActivityQuery) (api.Activity, error) {
	from, err := parseCursor(q.Cursor)
	if err != nil {
		return api.Activity{}, err
	}
	entries, more := x.selectEvents(v, q, from)
	page, weight := api.Activity{Events: make([]api.Event, 0, len(entries))}, 0
	for part := range slices.Chunk(entries, fetchSize) {
		if weight > api.PageBytes {
			more = true
			break
		}
		lines, err := x.lines(ctx, v, part)
		if err != nil {
			return api.Activity{}, err
		}
		for i := range lines {
			weight += len(lines[i].Call) + len(lines[i].Reason)
		}
		page.Events, from = append(page.Events, lines...), part[len(part)-1].id
	}
	if more {
		page.Next = from.String()
	}
	slices.SortFunc(page.Events, func(a, b api.Event) int { return strings.Compare(a.ID, b.ID) })
	return page, nil
}

// selectEvents walks the narrowest list that the query names.
func (x *Index) selectEvents(v access.View, q api.ActivityQuery, from events.ID) (entries []entry, more bool) {
	l := allEvents()
	switch {
	case q.Session != "":
		l = sessionEvents(q.Session)
	case q.Caller != "" && x.key == nil:
		return nil, false
	case q.Caller != "":
		l = agentEvents(x.key.ActorPseudonym(q.Caller))
	case q.Lane != "":
		l = laneEvents(q.Lane)
	}
	entries = view(x, func(tx reader) []entry {
		if q.Session != "" && q.Caller != "" && !x.sessionIsOf(tx, q.Session, q.Caller) {
			return nil
		}
		return first(walkIn(tx, l, scope{v, q.Lane}, from, q.Latest), q.Size()+1)
	})
	return entries[:min(len(entries), q.Size())], len(entries) > q.Size()
}

func parseCursor(cursor string) (events.ID, error) {
	if cursor == "" {
		return events.ID{}, nil
	}
	id, err := ulid.ParseStrict(cursor)
	if err != nil {
		return id, projections.BadCursor(cursor)
	}
	return id, nil
}

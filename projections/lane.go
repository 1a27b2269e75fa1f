package projections

import (
	"iter"
	"net/http"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Lane returns the summary of a lane.
func Lane(l *lanes.Lane) api.Lane {
	view := EmptyLane(l.Meta)
	view.Open = l.Len()
	if head := l.Head(); head != nil {
		view.Head, view.HeadState, view.HeadSince = head.Number, head.State, head.ChangedAt
		view.Held = head.State == lanes.Unknown
	}
	return view
}

// EmptyLane returns the summary of a lane that has no open tickets.
func EmptyLane(m lanes.Meta) api.Lane {
	return api.Lane{Lane: m.Name, Unordered: m.Unordered(), Position: m.Position, LastTicket: m.LastTicket, Paused: m.Paused}
}

// Cards returns a page of the open tickets that a view sees in some lanes, which come in the order of their names.
func Cards(v access.View, ordered iter.Seq[*lanes.Lane], page api.Page, card func(*lanes.Lane, *lanes.Ticket) api.Ticket) (api.Cards, error) {
	var after api.Ref
	if page.Cursor != "" {
		var err error
		if after, err = api.ParseRef(page.Cursor); err != nil {
			return api.Cards{}, BadCursor(page.Cursor)
		}
	}
	list, weight := api.Cards{Cards: []api.Ticket{}}, 0
	for l := range ordered {
		var from uint64
		if l.Name < after.Lane || !v.HasLane(l.Name) {
			continue
		} else if l.Name == after.Lane {
			from = after.Ticket + 1
		}
		for t := range l.Tickets(from) {
			if len(list.Cards) == page.Size() || weight > api.PageBytes {
				list.Next = list.Cards[len(list.Cards)-1].Ref
				return list, nil
			}
			if list.Cards = append(list.Cards, card(l, t)); v.Of(t) == access.Whole {
				weight += Weight(t)
			}
		}
	}
	return list, nil
}

// BadCursor is the refusal of a cursor that no list gave out.
func BadCursor(cursor string) error {
	return api.Errorf(http.StatusBadRequest, "%.200q is not a cursor of this list; pass back the \"next\" of the page before", cursor)
}

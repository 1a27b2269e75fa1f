package index

import (
	"context"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// lines returns the events that entries point at, as far as a view may see them. Every list of events is made here.
func (x *Index) lines(ctx context.Context, v access.View, entries []entry) (lines []api.Event, _ error) {
	found, err := x.eventsOf(ctx, entries)
	if err != nil {
		return nil, err
	}
	whole, err := x.seenWhole(ctx, v, found)
	if err != nil {
		return nil, err
	}
	for _, e := range found {
		if !v.HasLane(e.Lane) {
			continue
		}
		if e.Ticket != 0 && !v.AllWhole() && !whole[api.Ref{Lane: e.Lane, Ticket: e.Ticket}] {
			lines = append(lines, projections.EventOutline(e))
			continue
		}
		line := projections.Event(e)
		if e.Session != "" { // the event holds only the id, which tells a reader nothing
			session, err := x.sessionWithID(ctx, e.Session)
			if err != nil {
				return nil, err
			}
			line.Caller, line.Subject = session.Agent, session.Name
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// seenWhole says, for the tickets that some events are about, whether a view sees them whole. One
// whose acceptance cannot be read is left out.
func (x *Index) seenWhole(ctx context.Context, v access.View, about []*events.Event) (map[api.Ref]bool, error) {
	if v.AllWhole() {
		return nil, nil
	}
	whole := map[api.Ref]bool{}
	judge := func(accepted *events.Event) {
		whole[api.Ref{Lane: accepted.Lane, Ticket: accepted.Ticket}] = v.OfAccepted(accepted) == access.Whole
	}
	var earlier []api.Ref
	for _, e := range about {
		ref := api.Ref{Lane: e.Lane, Ticket: e.Ticket}
		if _, known := whole[ref]; e.Kind == events.Accepted {
			judge(e)
		} else if !known && e.Ticket != 0 {
			whole[ref], earlier = false, append(earlier, ref)
		}
	}
	accepted, err := x.eventsOf(ctx, view(x, func(tx reader) (entries []entry) {
		for _, ref := range earlier {
			entries = append(entries, entry{lane: ref.Lane, number: acceptedAt(tx, ref.Lane, ref.Ticket)})
		}
		return entries
	}))
	for _, e := range accepted {
		judge(e)
	}
	return whole, err
}

// eventsOf reads the events that entries point at, in the order of their ids. It leaves out the damaged ones.
func (x *Index) eventsOf(ctx context.Context, entries []entry) (all []*events.Event, _ error) {
	positions := map[string][]uint64{}
	for _, e := range entries {
		if e.number != 0 {
			positions[e.lane] = append(positions[e.lane], e.number)
		}
	}
	for lane, wanted := range positions {
		slices.Sort(wanted)
		found, err := x.events(ctx, lane, wanted)
		if events.IgnoreDamage(err) != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortStableFunc(all, func(a, b *events.Event) int { return a.ID.Compare(b.ID) })
	return all, nil
}

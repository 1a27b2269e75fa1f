package index

import (
	"context"
	"slices"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// A ticket that was polled for hours has thousands of events. These many are kept from each end.
const firstEvents, lastEvents = 60, 20

// TicketEvents returns the events that changed a ticket, oldest first, and how many it left out.
func (x *Index) TicketEvents(ctx context.Context, v access.View, ref api.Ref) (_ []api.Event, omitted int, _ error) {
	positions, omitted := x.positionsOf(ref)
	lines, err := x.linesAt(ctx, v, ref.Lane, positions)
	return lines, omitted, err
}

// EventsOfTickets is TicketEvents for several tickets of a lane, in the order of the log.
func (x *Index) EventsOfTickets(ctx context.Context, v access.View, lane string, tickets []uint64) ([]api.Event, error) {
	var all []uint64
	for _, ticket := range tickets {
		positions, _ := x.positionsOf(api.Ref{Lane: lane, Ticket: ticket})
		all = append(all, positions...)
	}
	slices.Sort(all)
	return x.linesAt(ctx, v, lane, slices.Compact(all)) // a recovery is an event of several tickets
}

// EventAt returns the event at a position, or nil if it cannot be read.
func (x *Index) EventAt(ctx context.Context, v access.View, lane string, position uint64) (*api.Event, error) {
	lines, err := x.linesAt(ctx, v, lane, []uint64{position})
	if len(lines) == 0 {
		return nil, err
	}
	return &lines[0], nil
}

func (x *Index) positionsOf(ref api.Ref) (positions []uint64, omitted int) {
	positions = decodeTicket(x.get(ticketsBucket, numbered(ref.Lane, ref.Ticket))).positions
	if omitted = len(positions) - firstEvents - lastEvents; omitted <= 0 {
		return positions, 0
	}
	return slices.Delete(positions, firstEvents, firstEvents+omitted), omitted
}

func (x *Index) linesAt(ctx context.Context, v access.View, lane string, positions []uint64) (all []api.Event, _ error) {
	for part := range slices.Chunk(positions, fetchSize) {
		entries := make([]entry, len(part))
		for i, position := range part {
			entries[i] = entry{lane: lane, number: position}
		}
		lines, err := x.lines(ctx, v, entries)
		if err != nil {
			return nil, err
		}
		all = append(all, lines...)
	}
	return all, nil
}

package index

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/search"
)

const (
	// smallestPart is how many tickets of a window are worth a core of their own.
	smallestPart = 4096
	// scanPerTicket is how many bytes of the log cost as much to scan as one ticket costs to read in its lane.
	scanPerTicket = 32 << 10
)

// examined is a ticket in a window.
type examined struct {
	id        events.ID // of its acceptance
	ref       api.Ref
	positions []uint64 // of its events; nil if the query leaves it out
	scanned   int      // how many of those, from the first, a scan has met
	likely    bool     // it may hold the text
}

// sifter rules out the tickets of a window that cannot match, without decoding them.
type sifter struct {
	*Index
	query  *api.HistoryQuery
	byLane map[string][]*examined // each in order
	text   *search.Text
	body   []byte
}

// siftWindow uses every core for a large window, as long as the lanes have nothing to do.
func (s *searcher) siftWindow(ctx context.Context, window []examined) error {
	parts := 1
	if !s.Dirty() {
		parts = runtime.GOMAXPROCS(0)
	}
	var sifting errgroup.Group
	for part := range slices.Chunk(window, max(smallestPart, (len(window)+parts-1)/parts)) {
		sifting.Go(func() error {
			f := sifter{Index: s.Index, query: s.query, byLane: map[string][]*examined{}, text: search.For(s.query.Text)}
			return f.sift(ctx, part)
		})
	}
	return sifting.Wait()
}

// sift marks the likely ones among some tickets, which come newest first. Most of their records lie
// together in the log, where one scan meets them. The rest are read lane by lane.
func (f *sifter) sift(ctx context.Context, tickets []examined) error {
	for i := range slices.Backward(tickets) {
		if t := &tickets[i]; !f.query.Writes || !strings.HasPrefix(t.ref.Lane, events.ReadLanePrefix) {
			t.likely = f.query.Text == "" || f.text.InRef(t.ref)
			f.byLane[t.ref.Lane] = append(f.byLane[t.ref.Lane], t)
		}
	}
	wanted := f.locate()
	for record := range f.log.Scan(tickets[len(tickets)-1].id, tickets[0].id, wanted*scanPerTicket) {
		if err := ctx.Err(); err != nil {
			return err
		}
		t := f.ticketOf(record)
		if t != nil && !t.likely && t.scanned < len(t.positions) && t.positions[t.scanned] == record.Position && f.look(t, record) == nil {
			t.scanned++
		}
	}
	for lane := range f.byLane {
		if err := f.readRest(ctx, lane); err != nil {
			return err
		}
	}
	return nil
}

// locate gives positions to the tickets whose state is wanted, and returns how many have to be read.
func (f *sifter) locate() int {
	return view(f.Index, func(tx reader) (unread int) {
		for _, lane := range slices.Sorted(maps.Keys(f.byLane)) {
			for _, t := range f.byLane[lane] {
				if row := decodeTicket(tx.getNear(ticketsBucket, numbered(lane, t.ref.Ticket))); Selects(f.query.State, row.state) {
					if t.positions = row.positions; !t.likely {
						unread++
					}
				}
			}
		}
		return unread
	})
}

// readRest looks at the records of a lane that the scan has not met.
func (f *sifter) readRest(ctx context.Context, lane string) error {
	var positions []uint64
	for _, t := range f.byLane[lane] {
		if !t.likely {
			positions = append(positions, t.positions[t.scanned:]...)
		}
	}
	slices.Sort(positions)
	return events.IgnoreDamage(f.records(ctx, lane, slices.Compact(positions), func(record *events.Record) error {
		if t := f.ticketOf(record); t != nil {
			return f.look(t, record)
		}
		return nil
	}))
}

// ticketOf returns the ticket that a record is about, or nil if that is not among those examined.
func (f *sifter) ticketOf(record *events.Record) *examined {
	tickets := f.byLane[record.Lane]
	i, found := slices.BinarySearchFunc(tickets, record.Ticket, func(t *examined, number uint64) int { return cmp.Compare(t.ref.Ticket, number) })
	if !found {
		return nil
	}
	return tickets[i]
}

// look marks a ticket as likely if one of its records may hold the text.
func (f *sifter) look(t *examined, record *events.Record) (err error) {
	if record.ErasedBy != 0 {
		return nil
	}
	if f.body, err = f.key.Unseal(f.body[:0], record); err == nil && f.text.MayBeIn(f.body) {
		t.likely = true
	}
	return err
}

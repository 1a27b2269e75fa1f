package index

import (
	"bytes"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Step is an event that a lane has applied, with the tickets that it is about.
type Step struct {
	Event *events.Event
	About []*lanes.Ticket
}

// batch holds what is added and not yet written. It keeps no closed ticket's body alive.
type batch struct {
	entries []added
	lanes   map[string]laneState // until the batch is cut
	rows    map[string]laneRow   // from then on
	active  map[string][]byte    // for activeBucket
	tickets map[api.Ref]*ticketChange
	keys    map[events.Pseudonym]api.Ref
	gaps    []gap

	closed   []entry           // the tickets that closed, each with the id of the event that closed it
	erasures map[string][]byte // for erasuresBucket
	charges  map[string]string // for chargesBucket
	highest  uint64            // of the ticket numbers
}

type laneState struct {
	lane *lanes.Lane
	hash events.Hash
}

// ticketChange is a ticket's state now, or "" if that is as it was, and the positions that are new to its row.
type ticketChange struct {
	ticketRow
	agent    events.Pseudonym
	accepted events.ID
	isNew    bool // it was accepted in this batch, and so has no row yet
}

// gap is what a recovery gave up: the positions between after and until.
type gap struct {
	lane         string
	after, until uint64
}

func newBatch() *batch {
	return &batch{
		lanes: map[string]laneState{}, tickets: map[api.Ref]*ticketChange{}, keys: map[events.Pseudonym]api.Ref{}, erasures: map[string][]byte{},
		charges: map[string]string{},
	}
}

// Add takes in steps that are in the log and have left a lane in the state l, with this chain hash.
func (x *Index) Add(l *lanes.Lane, hash events.Hash, steps ...Step) {
	x.mu.Lock()
	defer x.mu.Unlock()
	b := x.pending
	b.lanes[l.Name] = laneState{l, hash}
	for _, step := range steps {
		e := step.Event
		b.entries = append(b.entries, entryOf(step))
		b.highest = max(b.highest, e.Ticket, e.LastTicket)
		switch e.Kind {
		case events.Recovered:
			x.hasGaps.Store(true)
			b.gaps = append(b.gaps, gap{l.Name, e.Link, e.Position})
		case events.Erased:
			b.erase(e)
		}
		x.addCharges(b, e)
		if a := e.Admission; a != nil && a.Key != "" {
			b.keys[x.keyPseudonym(e.Actor, a.Key)] = api.Ref{Lane: l.Name, Ticket: e.Ticket}
		}
		if lanes.ChangesTicket(e.Kind) {
			b.addToTickets(step)
		}
	}
}

func (b *batch) addToTickets(step Step) {
	for _, t := range step.About {
		ref := api.Ref{Lane: step.Event.Lane, Ticket: t.Number}
		row := b.tickets[ref]
		if row == nil {
			row = &ticketChange{agent: t.Accepted.By, accepted: t.Accepted.ID, isNew: step.Event.Kind == events.Accepted}
			row.positions = make([]uint64, 0, usualEvents)
			b.tickets[ref] = row
		}
		row.state, row.positions = t.State, append(row.positions, step.Event.Position)
		if !t.State.Open() {
			b.closed = append(b.closed, entry{id: step.Event.ID, lane: ref.Lane, number: t.Number})
		}
	}
}

func (b *batch) erase(e *events.Event) {
	ref := api.Ref{Lane: e.Lane, Ticket: e.Ticket}
	if b.tickets[ref] == nil {
		b.tickets[ref] = new(ticketChange)
	}
	b.tickets[ref].positions = append(b.tickets[ref].positions, e.Position)
	b.erasures[string(numbered(e.Lane, e.Position))] = bytes.Clone(e.Public) // or it would keep the whole record alive
}

func entryOf(step Step) added {
	e := step.Event
	made := added{entry: entry{e.ID, e.Lane, e.Position}, ticket: e.Ticket, kind: e.Kind, time: e.Time, session: e.Session}
	if made.quiet = projections.IsBookkeeping(e); e.Ticket != 0 && e.Kind != events.Erased {
		t := step.About[0]
		made.caller = t.Accepted.By
		if a := t.Admission(); a != nil && a.Session != nil {
			made.session, made.process = a.Session.ID, a.Session.Process
		}
	}
	return made
}

func (x *Index) keyPseudonym(agent, key string) events.Pseudonym {
	return x.key.Pseudonym("key", agent, key)
}

// Keyed returns the ticket that an agent's key names. It sees what is added, written or not.
func (x *Index) Keyed(agent, key string) (api.Ref, bool) {
	pseudonym := x.keyPseudonym(agent, key)
	x.mu.Lock()
	ref, found := x.pending.keys[pseudonym]
	for i := len(x.cut) - 1; !found && i >= 0; i-- { // a key that was freed names its newest ticket
		ref, found = x.cut[i].keys[pseudonym]
	}
	x.mu.Unlock()
	if found {
		return ref, true
	}
	if stored := x.get(keysBucket, pseudonym[:]); stored != nil {
		ref, err := api.ParseRef(string(stored))
		return ref, err == nil
	}
	return ref, false
}

// Dirty reports whether anything was added since the last Cut.
func (x *Index) Dirty() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.pending.entries) > 0
}

// Cut hands what was added to the next Write. Call it only while no append is in flight: then no
// later event has a lower id, and a cursor into Activity never skips one.
func (x *Index) Cut() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.pending.entries) == 0 {
		return
	}
	b := x.pending
	b.rows, b.active = make(map[string]laneRow, len(b.lanes)), map[string][]byte{}
	for name, state := range b.lanes {
		b.rows[name] = laneRow{Meta: state.lane.Meta, Hash: state.hash, View: projections.Lane(state.lane)}
		if state.lane.Active() {
			b.active[name] = encodeBacklog(state.lane)
		}
	}
	b.lanes = nil
	x.cut, x.pending = append(x.cut, b), newBatch()
}

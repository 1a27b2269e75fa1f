package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// chunkBytes is about how much of a list one value holds. A put for each event would cost more
// than recording the event did.
const chunkBytes = 1800

// lastID is above every id.
var lastID = events.ID(bytes.Repeat([]byte{0xff}, len(events.ID{})))

// entry points at an event.
type entry struct {
	id     events.ID
	lane   string
	number uint64 // the position or, in a list of tickets, the ticket
}

// added is an event's entry, with what decides the lists and the session that it belongs to.
type added struct {
	entry
	ticket  uint64
	kind    events.Kind
	time    time.Time
	caller  events.Pseudonym
	session string
	quiet   bool            // it is left out of the list of all events
	process *events.Process // of an accepted call
}

// list names a sequence of entries in the order of their ids.
type list struct {
	kind      byte
	name      string
	pseudonym events.Pseudonym
}

func allTickets() list                         { return list{kind: 'T'} }
func closedTickets() list                      { return list{kind: 'z'} } // by the id of the event that closed each
func allEvents() list                          { return list{kind: 'a'} }
func laneEvents(lane string) list              { return list{kind: 'l', name: lane} }
func sessionEvents(id string) list             { return list{kind: 's', name: id} }
func agentEvents(agent events.Pseudonym) list  { return list{kind: 'c', pseudonym: agent} }
func agentTickets(agent events.Pseudonym) list { return list{kind: 't', pseudonym: agent} }

func (l list) prefix() []byte {
	b := append([]byte{l.kind}, l.name...)
	if !l.pseudonym.IsZero() {
		b = append(b, l.pseudonym.String()...)
	}
	return append(b, 0)
}

// sessionList is the list of the entry's session. An agent's calls that name none share the
// agent's own pseudonym as their session's id.
func (e *added) sessionList() list {
	if e.session == "" {
		return list{kind: 's', pseudonym: e.caller}
	}
	return sessionEvents(e.session)
}

type chunk struct {
	list    list
	last    events.ID
	entries []byte
}

func (w *writer) lists(entries []added, closed []entry) {
	var chunks []*chunk
	filling := map[list]*chunk{}
	add := func(l list, e *entry, number uint64) {
		c := filling[l]
		if c == nil || len(c.entries) >= chunkBytes && e.id != c.last { // two chunks must not share a key
			c = &chunk{list: l}
			filling[l], chunks = c, append(chunks, c)
		}
		c.entries = append(append(append(c.entries, e.id[:]...), e.lane...), 0)
		c.last, c.entries = e.id, binary.AppendUvarint(c.entries, number)
	}
	for i := range entries {
		e := &entries[i]
		add(laneEvents(e.lane), &e.entry, e.number)
		if !e.quiet {
			add(allEvents(), &e.entry, e.number)
		}
		if e.ticket != 0 && e.kind != events.Erased {
			add(agentEvents(e.caller), &e.entry, e.number)
			add(e.sessionList(), &e.entry, e.number)
		}
		if e.kind == events.Accepted {
			add(agentTickets(e.caller), &e.entry, e.ticket)
			add(allTickets(), &e.entry, e.ticket)
		}
	}
	for i := range closed {
		add(closedTickets(), &closed[i], closed[i].number)
	}
	slices.SortStableFunc(chunks, func(a, b *chunk) int {
		return cmp.Or(cmp.Compare(a.list.kind, b.list.kind), cmp.Compare(a.list.name, b.list.name), comparePseudonyms(a.list.pseudonym, b.list.pseudonym))
	})
	for _, c := range chunks {
		w.put(listsBucket, append(c.list.prefix(), c.last[:]...), c.entries)
	}
}

func (l list) sessionID() string {
	prefix := l.prefix()
	return string(prefix[1 : len(prefix)-1])
}

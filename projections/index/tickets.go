package index

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// AnyOpen selects the tickets in any open state.
const AnyOpen lanes.State = "open"

// Selects reports whether a ticket in a state is among those wanted: all for "", the open ones, or
// those in one state.
func Selects(wanted, state lanes.State) bool {
	return wanted == "" || state == wanted || wanted == AnyOpen && state.Open()
}

// Listed is a ticket in an agent's list. Its Cursor continues the list after it.
type Listed struct {
	Ref    api.Ref
	Cursor string
}

// TicketsOf returns up to n of an agent's tickets that are wanted, newest first.
func (x *Index) TicketsOf(agent events.Pseudonym, wanted lanes.State, cursor string, n int) ([]Listed, error) {
	before, err := parseCursor(cursor)
	if err != nil {
		return nil, err
	}
	return view(x, func(tx reader) (found []Listed) {
		for id, ref := range candidates(tx, agent, wanted, before) {
			if len(found) == n {
				break
			}
			if Selects(wanted, decodeTicket(tx.get(ticketsBucket, numbered(ref.Lane, ref.Ticket))).state) {
				found = append(found, Listed{ref, id.String()})
			}
		}
		return found
	}), nil
}

// candidates yields, newest first, the id of the acceptance and the ref of the tickets that may be wanted.
func candidates(tx reader, agent events.Pseudonym, wanted lanes.State, before events.ID) iter.Seq2[events.ID, api.Ref] {
	return func(yield func(events.ID, api.Ref) bool) {
		prefix := statePrefix(agent, wanted)
		if prefix == nil {
			for e := range walk(tx, agentTickets(agent), before, true) {
				if !yield(e.id, api.Ref{Lane: e.lane, Ticket: e.number}) {
					return
				}
			}
			return
		}
		for id, v := range tx.newestBefore(statesBucket, prefix, before) {
			if ref, err := api.ParseRef(string(v)); err == nil && !yield(id, ref) {
				return
			}
		}
	}
}

// statePrefix starts the keys of an agent's tickets in a state. The open states share one. Most
// tickets succeed, and are found quickly enough among all, so they have none.
func statePrefix(agent events.Pseudonym, state lanes.State) []byte {
	switch {
	case state == "" || state == lanes.Succeeded:
		return nil
	case state.Open():
		state = AnyOpen
	}
	return append(append(agent[:], state...), 0)
}

// tickets adds a batch's changes to the tickets' rows, and files each under its new state.
func (w *writer) tickets(changes map[api.Ref]*ticketChange) {
	filed := map[string][]byte{} // nil takes the key away
	for _, ref := range slices.SortedFunc(maps.Keys(changes), compareRefs) {
		key, change := numbered(ref.Lane, ref.Ticket), changes[ref]
		var row ticketRow
		if !change.isNew {
			row = decodeTicket(w.get(ticketsBucket, key))
		}
		w.put(ticketsBucket, key, ticketRow{cmp.Or(change.state, row.state), append(row.positions, change.positions...)}.encode())
		if change.state == "" {
			continue
		}
		if row.state.Open() || change.state.Open() {
			w.setMember(openBucket, key, change.state.Open())
		}
		was, is := statePrefix(change.agent, row.state), statePrefix(change.agent, change.state)
		if bytes.Equal(was, is) {
			continue
		}
		if was != nil {
			filed[string(append(was, change.accepted[:]...))] = nil
		}
		if is != nil {
			filed[string(append(is, change.accepted[:]...))] = []byte(ref.String())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(filed)) {
		if ref := filed[key]; ref != nil {
			w.put(statesBucket, []byte(key), ref)
		} else {
			w.tx.DeleteOnce(statesBucket.key([]byte(key))) // or a list of open tickets would pass all that ever were
		}
	}
}

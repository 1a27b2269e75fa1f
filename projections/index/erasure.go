package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Unremoved returns, by lane, about n bodies that erased events name and that the store may still
// hold. Once they are gone, done takes them off the list.
func (x *Index) Unremoved(n int) (bodies map[string][]events.Erasure, done func() error) {
	var keys [][]byte
	bodies = view(x, func(tx reader) map[string][]events.Erasure {
		found, count := map[string][]events.Erasure{}, 0
		keys = nil
		for k, v := range tx.within(erasuresBucket, nil, nil) {
			lane, by, _ := bytes.Cut(k, []byte{0})
			positions, _ := events.ParsePositions(v) // the rules have parsed them
			for _, position := range positions {
				found[string(lane)] = append(found[string(lane)], events.Erasure{Position: position, By: binary.BigEndian.Uint64(by)})
			}
			if keys, count = append(keys, bytes.Clone(k)), count+len(positions); count >= n {
				break
			}
		}
		return found
	})
	for lane, erasures := range bodies {
		gaps := x.gaps(lane)
		bodies[lane] = slices.DeleteFunc(erasures, func(e events.Erasure) bool { return inGap(gaps, e.By) })
		slices.SortStableFunc(bodies[lane], func(a, b events.Erasure) int { return cmp.Compare(a.Position, b.Position) })
		bodies[lane] = slices.CompactFunc(bodies[lane], func(a, b events.Erasure) bool { return a.Position == b.Position })
	}
	return bodies, func() error {
		return x.note(func(w *writer) {
			for _, k := range keys {
				w.setMember(erasuresBucket, k, false)
			}
		})
	}
}

// ClosedBefore returns about n tickets that closed before a time and that a rule of retention has not
// dealt with yet, oldest first. Once it has, done says so. A rebuilt index starts again at the first.
func (x *Index) ClosedBefore(rule string, before time.Time, n int) (refs []api.Ref, done func() error) {
	key, until := []byte("retention "+rule), firstIDAt(before)
	var last events.ID
	refs = view(x, func(tx reader) (refs []api.Ref) {
		last = events.ID{}
		copy(last[:], tx.get(metaBucket, key))
		for e := range walk(tx, closedTickets(), last, false) {
			if e.id.Compare(until) >= 0 || len(refs) >= n && e.id != last { // one recovery closes many reads
				break
			}
			refs, last = append(refs, api.Ref{Lane: e.lane, Ticket: e.number}), e.id
		}
		return refs
	})
	return refs, func() error { return x.note(func(w *writer) { w.put(metaBucket, key, last[:]) }) }
}

// note is a write that takes in no events.
func (x *Index) note(write func(*writer)) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	return x.update(write)
}

package index

import (
	"container/heap"
	"iter"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
)

const (
	// worthAJump is how many entries of other lanes in a row cost as much as jumping over them.
	worthAJump = 32
	// entriesPerLane is how many entries cost as much to pass as one lane costs to look up.
	entriesPerLane = 32
)

// scope is the lanes that a walk is for: those of a view or, if lane is set, that one.
type scope struct {
	view access.View
	lane string
}

func (s scope) has(lane string) bool {
	return (s.lane == "" || lane == s.lane) && s.view.HasLane(lane)
}

// names returns the scope's lanes, unless there are more than most.
func (s scope) names(tx reader, most int) (names []string, all bool) {
	if s.lane != "" {
		return []string{s.lane}, true
	}
	for name := range lanesIn(tx, s.view, "") {
		if len(names) == most {
			return nil, false
		}
		names = append(names, name)
	}
	return names, true
}

// lanesIn yields the rows of a view's lanes by name.
func lanesIn(tx reader, v access.View, from string) iter.Seq2[string, []byte] {
	return inView(tx, lanesBucket, v, from)
}

// activeIn returns a view's lanes that have open tickets or grants, or are paused.
func (x *Index) activeIn(v access.View) []string {
	return view(x, func(tx reader) (names []string) {
		for name := range inView(tx, activeBucket, v, "") {
			names = append(names, name)
		}
		return names
	})
}

// inView reads a bucket whose keys are lanes.
func inView(tx reader, b bucket, v access.View, from string) iter.Seq2[string, []byte] {
	return access.InView(v, from, func(from string) iter.Seq2[string, []byte] {
		return func(yield func(string, []byte) bool) {
			for name, row := range tx.within(b, nil, []byte(from)) {
				if !yield(string(name), row) {
					return
				}
			}
		}
	})
}

// walkIn is walk for the entries of a scope. Where many of other lanes come in a row, the lists of
// the scope's own lanes say how far to jump. Those are opened only once the entries passed have cost
// as much, so a walk is quick both for a few lanes among many and for most of all lanes.
func walkIn(tx reader, l list, in scope, from events.ID, backwards bool) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if in.lane != "" && !in.has(in.lane) {
			return
		}
		w := scopedWalk{tx: tx, list: l, in: in, from: from, backwards: backwards, budget: 8 * entriesPerLane}
		for w.untilJump(yield) {
			next := w.ahead.after(w.from)
			if next.IsZero() {
				return
			}
			w.from = firstID(walk(tx, l, next, !backwards)) // the last one short of it
		}
	}
}

type scopedWalk struct {
	tx        reader
	list      list
	in        scope
	from      events.ID
	backwards bool

	ahead          *nextEvents
	passed, budget int // entries of other lanes: so far, and before ahead is tried again
}

// untilJump yields the scope's entries, and reports whether it stopped because a jump is worth making.
func (w *scopedWalk) untilJump(yield func(entry) bool) bool {
	inRow := 0
	for e := range walk(w.tx, w.list, w.from, w.backwards) {
		if w.from = e.id; w.in.has(e.lane) {
			if inRow = 0; !yield(e) {
				return false
			}
			continue
		}
		if inRow, w.passed = inRow+1, w.passed+1; w.ahead == nil && w.passed == w.budget {
			w.ahead, w.budget = openNextEvents(w.tx, w.in, w.budget/entriesPerLane, w.from, w.backwards), 4*w.budget
		}
		if w.ahead != nil && inRow >= worthAJump {
			return true
		}
	}
	return false
}

func firstID(entries iter.Seq[entry]) events.ID {
	for e := range entries {
		return e.id
	}
	return events.ID{}
}

// nextEvents is a heap of some lanes, by their next event in the direction of a walk.
type nextEvents struct {
	tx        reader
	backwards bool
	lanes     []entry
}

// openNextEvents gives nil if the scope has more than most lanes.
func openNextEvents(tx reader, in scope, most int, from events.ID, backwards bool) *nextEvents {
	names, all := in.names(tx, most)
	if !all {
		return nil
	}
	n := &nextEvents{tx: tx, backwards: backwards}
	for _, name := range names {
		n.lanes = append(n.lanes, entry{lane: name, id: from}) // all equal, so they are a heap
	}
	return n
}

// after returns the first event of any of the lanes that is beyond an id, or zero.
func (n *nextEvents) after(id events.ID) events.ID {
	for len(n.lanes) > 0 {
		top := &n.lanes[0]
		if n.precedes(id, top.id) {
			return top.id
		}
		if top.id = firstID(walk(n.tx, laneEvents(top.lane), id, n.backwards)); top.id.IsZero() {
			heap.Pop(n)
		} else {
			heap.Fix(n, 0)
		}
	}
	return events.ID{}
}

func (n *nextEvents) precedes(a, b events.ID) bool {
	return a != b && (a.Compare(b) < 0) != n.backwards
}

func (n *nextEvents) Len() int           { return len(n.lanes) }
func (n *nextEvents) Less(i, j int) bool { return n.precedes(n.lanes[i].id, n.lanes[j].id) }
func (n *nextEvents) Swap(i, j int)      { n.lanes[i], n.lanes[j] = n.lanes[j], n.lanes[i] }
func (n *nextEvents) Push(e any)         { n.lanes = append(n.lanes, e.(entry)) }

func (n *nextEvents) Pop() any {
	last := n.lanes[len(n.lanes)-1]
	n.lanes = n.lanes[:len(n.lanes)-1]
	return last
}

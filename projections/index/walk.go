package index

import (
	"container/heap"
	"iter"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
)

const (
	// worthAJump is how many entries of other lanes in a row make a jump worth trying.
	worthAJump = 8
	// entriesPerLane is how many entries cost as much to pass as one lane costs to look up.
	entriesPerLane = 32
	// fewLanes are looked up for the first jump, whatever has been passed by then.
	fewLanes = 64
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

// walk yields a list's entries after an id or, backwards, before it. A zero id means from the end
// at which the walk starts.
func walk(tx reader, l list, from events.ID, backwards bool) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for c := openList(tx, l, from, backwards); c.valid(); c.next() {
			if !yield(c.entry()) {
				return
			}
		}
	}
}

// walkIn is walk for the entries of a scope. Where several of other lanes come in a row, the lists of
// the scope's own lanes say how far to jump. Many of those are opened only once the entries passed have
// cost as much, so a walk is quick both for a few lanes among many and for most of all lanes.
func walkIn(tx reader, l list, in scope, from events.ID, backwards bool) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if in.lane != "" && !in.has(in.lane) {
			return
		}
		var own *laneHeap
		var inRow, passed, tried int // entries of other lanes; and a number of lanes that the scope exceeds
		for c := openList(tx, l, from, backwards); c.valid(); {
			e := c.entry()
			if in.has(e.lane) {
				if inRow = 0; !yield(e) {
					return
				}
				c.next()
				continue
			}
			inRow, passed = inRow+1, passed+1
			if most := max(fewLanes, passed/entriesPerLane); own == nil && inRow >= worthAJump && most > 4*tried {
				own, tried = openLanes(tx, in, most, e.id, backwards), most
			}
			if own == nil || inRow < worthAJump {
				c.next()
			} else if next, found := own.after(e.id); found {
				c.skipTo(next)
			} else {
				return
			}
		}
	}
}

// laneHeap is a heap of the lists of some lanes, by their next entry.
type laneHeap []*listCursor

// openLanes gives nil if the scope has more than most lanes.
func openLanes(tx reader, in scope, most int, from events.ID, backwards bool) *laneHeap {
	names, all := in.names(tx, most)
	if !all {
		return nil
	}
	if backwards { // so that each seek goes on from the one before
		slices.Reverse(names)
	}
	h := new(laneHeap)
	for _, name := range names {
		if c := openList(tx, laneEvents(name), from, backwards); c.valid() {
			*h = append(*h, c)
		}
	}
	heap.Init(h)
	return h
}

// after returns the first event of any of the lanes that is beyond an id.
func (h *laneHeap) after(id events.ID) (_ events.ID, found bool) {
	for len(*h) > 0 {
		top := (*h)[0]
		if top.compare(top.entry().id, id) > 0 {
			return top.entry().id, true
		}
		if top.skipPast(id); top.valid() {
			heap.Fix(h, 0)
		} else {
			heap.Pop(h)
		}
	}
	return events.ID{}, false
}

func (h laneHeap) Len() int           { return len(h) }
func (h laneHeap) Less(i, j int) bool { return h[i].compare(h[i].entry().id, h[j].entry().id) < 0 }
func (h laneHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(c any)        { *h = append(*h, c.(*listCursor)) }

func (h *laneHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

package engine

import (
	"iter"
	"sync"

	"github.com/tidwall/btree"

	"github.com/inturn-gateway/inturn/lanes"
)

// writerTable holds every active lane, in memory or parked, and those that were used a moment ago.
type writerTable struct {
	mu     sync.RWMutex
	byName map[string]*writer
	sorted btree.Map[string, slot] // with the parked ones, so that a page of a list need not sort them all
}

// slot is a lane's place in the table. It has both parts only while a parked lane is being loaded.
type slot struct {
	writer *writer
	parked *parkedLane
}

// loaded returns a lane's writer if it has a state, and otherwise nil and whether the lane is parked.
func (t *writerTable) loaded(name string) (_ *writer, parked bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if w := t.byName[name]; w != nil && w.lane() != nil {
		return w, false
	}
	s, _ := t.sorted.Get(name)
	return nil, s.parked != nil
}

// from yields the lanes by name, starting at a name. Each slot has either a writer with a state, or
// a parked lane.
func (t *writerTable) from(name string) iter.Seq2[string, slot] {
	return func(yield func(string, slot) bool) {
		t.mu.Lock()
		sorted := t.sorted.Copy() // in constant time
		t.mu.Unlock()
		sorted.Ascend(name, func(name string, s slot) bool {
			if s.writer != nil && s.writer.lane() != nil {
				return yield(name, slot{writer: s.writer})
			}
			return s.parked == nil || yield(name, slot{parked: s.parked})
		})
	}
}

func (t *writerTable) inMemory() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.byName)
}

// add returns a lane's writer, which it makes if there is none.
func (t *writerTable) add(e *Engine, name string) *writer {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName[name] == nil {
		s, _ := t.sorted.Get(name)
		s.writer = newWriter(e, name, s.parked)
		t.byName[name] = s.writer
		t.sorted.Set(name, s)
	}
	return t.byName[name]
}

// addParked reports false if the lane has a writer.
func (t *writerTable) addParked(name string, p *parkedLane) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName[name] != nil {
		return false
	}
	t.sorted.Set(name, slot{parked: p})
	return true
}

// unpark gives the writer of a parked lane its state.
func (t *writerTable) unpark(w *writer, l *lanes.Lane) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w.state.Store(l)
	t.sorted.Set(w.name, slot{writer: w})
}

// remove takes a writer out, and leaves p in its place unless that is nil. It needs mu.
func (t *writerTable) remove(name string, p *parkedLane) {
	if delete(t.byName, name); p == nil {
		t.sorted.Delete(name)
	} else {
		t.sorted.Set(name, slot{parked: p})
	}
}

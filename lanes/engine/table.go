package engine

import (
	"iter"
	"sync"

	"github.com/tidwall/btree"
)

// writerTable holds every active lane, in memory or parked, and those that were used a moment ago.
type writerTable struct {
	mu     sync.RWMutex
	byName map[string]*writer
	sorted btree.Map[string, slot] // with the parked ones, so that a page of a list need not sort them all
	added  int                     // writers since the last signal of crowded
	// crowded is signalled when there are many writers and a quarter of them are new.
	crowded chan struct{}
}

// slot is a lane's place in the table. A lane counts as parked until its writer has caught up.
type slot struct {
	writer *writer
	parked *parkedLane
}

func (s slot) inMemory() bool { return s.parked == nil }

// loaded returns a lane's writer if it is loaded, and otherwise nil and whether the lane is parked.
func (t *writerTable) loaded(name string) (_ *writer, parked bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if w := t.byName[name]; w != nil && w.loaded.Load() {
		return w, false
	}
	s, _ := t.sorted.Get(name)
	return nil, s.parked != nil
}

// from yields, by name and starting at a name, the lanes that are parked or have a writer that is loaded.
func (t *writerTable) from(name string) iter.Seq2[string, slot] {
	return func(yield func(string, slot) bool) {
		t.mu.Lock()
		sorted := t.sorted.Copy() // in constant time
		t.mu.Unlock()
		sorted.Ascend(name, func(name string, s slot) bool { return s.inMemory() && !s.writer.loaded.Load() || yield(name, s) })
	}
}

// len counts the writers.
func (t *writerTable) len() int {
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
		if t.added++; len(t.byName) > e.opts.ManyLanes && t.added > len(t.byName)/4 {
			t.added = 0
			select {
			case t.crowded <- struct{}{}:
			default:
			}
		}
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

// unpark lets the writer of a parked lane take its place.
func (t *writerTable) unpark(w *writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w.loaded.Store(true)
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

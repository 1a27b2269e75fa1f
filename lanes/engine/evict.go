package engine

import (
	"context"
	"time"

	"github.com/inturn-gateway/inturn/projections"
)

const (
	// A lane with nothing open is evicted after idleAfter or, among many lanes, after idleAmongMany.
	// Among many, a lane whose tickets only wait is parked then too.
	idleAfter     = 30 * time.Second
	idleAmongMany = 100 * time.Millisecond
	manyLanes     = 4096
)

// FreeMemory flushes the index, and then drops the idle lanes and closed tickets that it holds.
func (e *Engine) FreeMemory() error {
	if err := e.FlushIndex(); err != nil {
		return err
	}
	e.closedTickets.age()
	idle, count := idleAfter, e.writers.len()
	if count > e.opts.ManyLanes {
		idle = idleAmongMany
	}
	for _, s := range e.writers.from("") {
		if s.inMemory() && (s.writer.lane().Len() == 0 || e.mayPark(count)) { // without the lock, which every call needs
			s.writer.evict(idle)
		}
	}
	return nil
}

// freeMemoryWhenCrowded keeps a burst of new lanes from taking more memory on a faster machine,
// as it would if lanes left only on a timer.
func (e *Engine) freeMemoryWhenCrowded() {
	for {
		select {
		case <-e.writers.crowded:
			_ = e.FreeMemory() // the next periodic call reports a lasting failure
		case <-e.ctx.Done():
			return
		}
	}
}

// evict takes a writer out of memory if it has had nothing to do for so long, and the index has its events.
func (w *writer) evict(idle time.Duration) {
	e := w.engine
	e.writers.mu.Lock()
	defer e.writers.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	l := w.lane()
	if w.evicted || w.writing || w.pins > 0 || w.inDoubt != nil || time.Since(w.lastUsed) < idle ||
		w == e.control || e.Damage(w.name) != "" || l.LastID.Compare(e.opts.Index.Through()) > 0 {
		return
	}
	var parked *parkedLane
	if backlog, ok := projections.BacklogOf(l); ok && e.mayPark(len(e.writers.byName)) {
		parked = w.park(backlog)
	} else if l.Active() {
		return
	}
	e.writers.remove(w.name, parked)
	if w.evicted = true; w.timer != nil {
		w.timer.Stop()
	}
}

// Pin holds a lane's open tickets in memory until unpin is called, so that the quota and the waiters
// know each of them.
func (e *Engine) Pin(ctx context.Context, lane string) (unpin func(), _ error) {
	w, err := e.pin(ctx, lane)
	if w == nil {
		return func() {}, err
	}
	return w.unpin, nil
}

// pin is activeWriter, and stops the writer from being evicted until its unpin.
func (e *Engine) pin(ctx context.Context, lane string) (*writer, error) {
	for {
		if w, err := e.activeWriter(ctx, lane); w == nil || w.tryPin() {
			return w, err
		}
	}
}

func (w *writer) tryPin() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pins++
	return !w.evicted
}

func (w *writer) unpin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pins--
}

package engine

import (
	"sync"
	"sync/atomic"
)

// taskGroup is a set of goroutines that takes no more once someone waits for it.
type taskGroup struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
	count   atomic.Int64 // of those running
}

func (g *taskGroup) start(task func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.count.Add(1)
		g.running.Go(func() {
			defer g.count.Add(-1)
			task()
		})
	}
}

func (g *taskGroup) wait() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.running.Wait()
}

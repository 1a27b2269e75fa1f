package channels

import (
	"slices"
	"sync"
	"time"
)

// maxIdle bounds the idle connections to one target.
const maxIdle = 512

type connection interface {
	comparable
	close()
}

// pool keeps idle connections for a while. A connection serves one call at a time, so a call that
// hangs or is cut off disturbs no other lane.
type pool[C connection] struct {
	keep time.Duration

	mu       sync.Mutex
	idle     []parked[C] // oldest first
	sweeper  *time.Timer // nil while no sweep is due
	isClosed bool
}

type parked[C connection] struct {
	conn  C
	since time.Time
}

// take returns the connection that was used last.
func (p *pool[C]) take() (conn C, idleFor time.Duration, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.takeAt(len(p.idle) - 1)
}

// remove takes a particular connection out, if it is idle.
func (p *pool[C]) remove(conn C) (idleFor time.Duration, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, idleFor, ok = p.takeAt(slices.IndexFunc(p.idle, func(other parked[C]) bool { return other.conn == conn }))
	return idleFor, ok
}

func (p *pool[C]) takeAt(i int) (conn C, idleFor time.Duration, ok bool) {
	if i < 0 {
		return conn, 0, false
	}
	taken := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return taken.conn, time.Since(taken.since), true
}

// put keeps a connection, or closes it if the pool is full or closed.
func (p *pool[C]) put(conn C) {
	p.mu.Lock()
	kept := !p.isClosed && len(p.idle) < maxIdle
	if kept {
		p.idle = append(p.idle, parked[C]{conn, time.Now()})
		p.scheduleSweep()
	}
	p.mu.Unlock()
	if !kept {
		conn.close()
	}
}

func (p *pool[C]) scheduleSweep() {
	if p.sweeper == nil && len(p.idle) > 0 {
		p.sweeper = time.AfterFunc(p.keep-time.Since(p.idle[0].since), p.sweep)
	}
}

// sweep closes the connections that have been idle too long, or all once the pool is closed.
func (p *pool[C]) sweep() {
	p.mu.Lock()
	n := 0
	for n < len(p.idle) && (p.isClosed || time.Since(p.idle[n].since) >= p.keep) {
		n++
	}
	expired := slices.Clone(p.idle[:n])
	p.idle = slices.Delete(p.idle, 0, n)
	if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	p.scheduleSweep()
	p.mu.Unlock()

	for _, e := range expired {
		e.conn.close()
	}
}

func (p *pool[C]) close() {
	p.mu.Lock()
	p.isClosed = true
	p.mu.Unlock()
	p.sweep()
}

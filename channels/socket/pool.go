package socket

import (
	"slices"
	"sync"
	"time"
)

// maxIdle bounds the idle connections to one target.
const maxIdle = 512

type connection interface {
	comparable
	Close()
}

// Pool keeps idle connections for a while. A connection serves one call at a time, so a call that
// hangs or is cut off disturbs no other lane.
type Pool[C connection] struct {
	Keep time.Duration // how long a connection may stay idle

	mu       sync.Mutex
	idle     []idleConn[C] // oldest first
	sweeper  *time.Timer   // nil while no sweep is due
	isClosed bool
}

type idleConn[C connection] struct {
	conn  C
	since time.Time
}

// Take returns the connection that was used last.
func (p *Pool[C]) Take() (conn C, idleFor time.Duration, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.takeAt(len(p.idle) - 1)
}

// Remove takes a particular connection out, if it is idle.
func (p *Pool[C]) Remove(conn C) (idleFor time.Duration, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, idleFor, ok = p.takeAt(slices.IndexFunc(p.idle, func(other idleConn[C]) bool { return other.conn == conn }))
	return idleFor, ok
}

func (p *Pool[C]) takeAt(i int) (conn C, idleFor time.Duration, ok bool) {
	if i < 0 {
		return conn, 0, false
	}
	taken := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return taken.conn, time.Since(taken.since), true
}

// Put keeps a connection, or closes it if the pool is full or closed.
func (p *Pool[C]) Put(conn C) {
	p.mu.Lock()
	kept := !p.isClosed && len(p.idle) < maxIdle
	if kept {
		p.idle = append(p.idle, idleConn[C]{conn, time.Now()})
		p.scheduleSweep()
	}
	p.mu.Unlock()
	if !kept {
		conn.Close()
	}
}

func (p *Pool[C]) scheduleSweep() {
	if p.sweeper == nil && len(p.idle) > 0 {
		p.sweeper = time.AfterFunc(p.Keep-time.Since(p.idle[0].since), p.sweep)
	}
}

// sweep closes the connections that have been idle too long, or all once the pool is closed.
func (p *Pool[C]) sweep() {
	p.mu.Lock()
	n := 0
	for n < len(p.idle) && (p.isClosed || time.Since(p.idle[n].since) >= p.Keep) {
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
		e.conn.Close()
	}
}

// Close closes the idle connections, and any that is put in later.
func (p *Pool[C]) Close() {
	p.mu.Lock()
	p.isClosed = true
	p.mu.Unlock()
	p.sweep()
}

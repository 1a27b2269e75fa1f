package gateway

import (
	"sync"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// recentBytes bounds each of the two generations of recent tickets.
const recentBytes = 16 << 20

// recent keeps the tickets that closed a moment ago, which their agents are about to ask for.
type recent struct {
	mu         sync.Mutex
	young, old map[api.Ref]*lanes.Ticket
	weight     int // of young
}

func (c *recent) add(t *lanes.Ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.weight > recentBytes {
		c.old, c.young, c.weight = c.young, make(map[api.Ref]*lanes.Ticket, len(c.young)), 0
	}
	c.young[api.Ref{Lane: t.Accepted.Lane, Ticket: t.Number}], c.weight = t, c.weight+projections.Weight(t)
}

func (c *recent) get(ref api.Ref) *lanes.Ticket {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.young[ref]; t != nil {
		return t
	}
	return c.old[ref]
}

// age drops the older generation.
func (c *recent) age() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.old, c.young, c.weight = c.young, nil, 0
}

func (c *recent) clear() {
	c.age()
	c.age()
}

package engine

import (
	"sync"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// generationBytes bounds each of the two generations of a ticketCache.
const generationBytes = 16 << 20

// ticketCache keeps the tickets that closed a moment ago, which their agents are about to ask for.
type ticketCache struct {
	mu         sync.Mutex
	young, old map[api.Ref]*lanes.Ticket
	weight     int // of young
}

func (c *ticketCache) add(t *lanes.Ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.weight > generationBytes {
		c.old, c.young, c.weight = c.young, make(map[api.Ref]*lanes.Ticket, len(c.young)), 0
	}
	c.young[projections.Ref(t)], c.weight = t, c.weight+projections.Weight(t)
}

func (c *ticketCache) get(ref api.Ref) *lanes.Ticket {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.young[ref]; t != nil {
		return t
	}
	return c.old[ref]
}

func (c *ticketCache) remove(ref api.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.young, ref)
	delete(c.old, ref)
}

// age drops the older generation.
func (c *ticketCache) age() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.old, c.young, c.weight = c.young, nil, 0
}

func (c *ticketCache) clear() {
	c.age()
	c.age()
}

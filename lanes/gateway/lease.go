package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Lease is a node's right to be the one gateway of a log that several nodes keep.
type Lease interface {
	// Context ends when the lease is lost for good. That breaks off the calls in flight.
	Context() context.Context
	// Hold returns nil at a moment when no other node can have taken over. It may wait a little.
	// After an error the gateway is of no more use.
	Hold() error
	// Overlap returns for how much longer the gateway before this one may be sending.
	Overlap() time.Duration
}

// leading keeps a node that may have been deposed from answering, since its state could be stale.
func (g *Gateway) leading() error {
	if g.parts.Lease == nil {
		return nil
	}
	if err := g.parts.Lease.Hold(); err != nil {
		return api.Errorf(http.StatusServiceUnavailable, "%v; try again, here or at another node", err)
	}
	return nil
}

// resolvable refuses a reviewer's word on a call that may yet reach its target.
func (g *Gateway) resolvable() error {
	if g.parts.Lease == nil {
		return nil
	}
	if left := g.parts.Lease.Overlap(); left > 0 {
		return api.Errorf(http.StatusServiceUnavailable,
			"this node has just taken over, and the one before it may still be sending; in %s, look at the target and resolve", left.Truncate(time.Second)+time.Second)
	}
	return nil
}

// attempt starts no send on a lease that has run out, as after a freeze.
func (g *Gateway) attempt(reach Channels, d channels.Dispatch) events.Evidence {
	if g.leading() != nil {
		return interrupted
	}
	return reach.Send(g.life, d)
}

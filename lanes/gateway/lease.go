package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Lease is a node's right to be the one gateway of a log that several nodes keep.
type Lease interface {
	// Context ends when the lease is lost for good. That breaks off the calls in flight.
	Context() context.Context
	// Hold returns nil at a moment when no other node can have taken over. It may wait a little.
	// After an error the gateway is of no more use.
	Hold() error
	// Held is Hold without the wait. Its error may pass.
	Held() error
	// Overlap returns for how much longer the gateway before this one may be sending.
	Overlap() time.Duration
	// Predecessors names the nodes that lost the log and have not been seen to stand down since.
	Predecessors(ctx context.Context) []string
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

// resolvable refuses a reviewer's word on a call that another node may yet send. It returns the
// reason to record, which includes what the reviewer states about that node.
func (g *Gateway) resolvable(ctx context.Context, name string, r api.Resolution) (reason string, _ error) {
	ref, err := api.ParseRef(name)
	if err != nil || g.parts.Lease == nil {
		return r.Reason, err
	}
	if _, t, err := g.lookup(ctx, ref); t == nil || t.State != lanes.Unknown || !t.Inherited {
		return r.Reason, err
	}
	if left := g.parts.Lease.Overlap(); left > 0 {
		return "", api.Errorf(http.StatusServiceUnavailable,
			"this node has just taken over, and the one before it may still be sending; in %s, look at the target and resolve", left.Truncate(time.Second)+time.Second)
	}
	switch nodes := strings.Join(g.parts.Lease.Predecessors(ctx), " or "); {
	case nodes == "":
		return r.Reason, nil
	case r.OldNodeDead:
		return fmt.Sprintf("%s (the reviewer states that node %s is dead)", r.Reason, nodes), nil
	default:
		return "", api.Errorf(http.StatusServiceUnavailable, "node %s has not stood down, and could still send %s if it is frozen or cut off; "+
			"bring it back, or make sure that it is dead, then look at the target and resolve with --old-node-dead (old_node_dead in the API)", nodes, ref)
	}
}

// attempt writes nothing to a target on a lease that has run out, as after a freeze.
func (g *Gateway) attempt(reach Channels, d channels.Dispatch) events.Evidence {
	if g.leading() != nil {
		return interrupted
	}
	if g.parts.Lease != nil {
		d.Permit = g.parts.Lease.Held
	}
	return reach.Send(g.life, d)
}

package engine

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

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
	// Predecessors names the earlier leaders that have not been seen to step down.
	Predecessors(ctx context.Context) []string
}

// CheckLease returns an error if another node may have taken over, since this one's state could be stale.
func (e *Engine) CheckLease() error {
	if e.opts.Lease == nil {
		return nil
	}
	if err := e.opts.Lease.Hold(); err != nil {
		return api.Errorf(http.StatusServiceUnavailable, "%v; try again, here or at another node", err)
	}
	return nil
}

// CheckResolvable refuses to resolve a call that an earlier leader may yet send. It returns the
// reason to record, which includes what the reviewer states about that node.
func (e *Engine) CheckResolvable(ctx context.Context, ref api.Ref, r api.Resolution) (reason string, _ error) {
	lease := e.opts.Lease
	if lease == nil {
		return r.Reason, nil
	}
	if _, t, err := e.Ticket(ctx, ref); t == nil || t.State != lanes.Unknown || !t.Inherited {
		return r.Reason, err
	}
	if left := lease.Overlap(); left > 0 {
		return "", api.Errorf(http.StatusServiceUnavailable,
			"this node has just taken over, and the one before it may still be sending; in %s, look at the target and resolve", left.Truncate(time.Second)+time.Second)
	}
	switch nodes := strings.Join(lease.Predecessors(ctx), " or "); {
	case nodes == "":
		return r.Reason, nil
	case r.OldNodeDead:
		return fmt.Sprintf("%s (the reviewer states that node %s is dead)", r.Reason, nodes), nil
	default:
		return "", api.Errorf(http.StatusServiceUnavailable, "node %s has not stood down, and could still send %s if it is frozen or cut off; "+
			"bring it back, or make sure that it is dead, then look at the target and resolve with --old-node-dead (old_node_dead in the API)", nodes, ref)
	}
}

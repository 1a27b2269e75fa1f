package cluster

import (
	"context"
	"slices"

	"github.com/inturn-gateway/inturn/events/clock"
)

// predecessors returns the nodes that may still be sending once node has claimed the log after this
// entry. A node that resigned has ended its calls, and so has the claimant.
func (h *header) predecessors(node string) []string {
	nodes := slices.Clone(h.Predecessors)
	if h.Phase != resigned && !slices.Contains(nodes, h.Node) {
		nodes = append(nodes, h.Node)
	}
	return slices.DeleteFunc(nodes, func(name string) bool { return name == node || name == "" })
}

// Predecessors names the nodes that lost the log and have not been seen to stand down since. One
// that is only frozen could still write a call to its target.
func (t *Term) Predecessors(ctx context.Context) []string {
	if len(*t.predecessors.Load()) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for peer := range t.node.mesh.survey(ctx) {
		if !peer.InTerm {
			// Of two updates at once one may be lost, and then that node is only asked again.
			left := slices.DeleteFunc(slices.Clone(*t.predecessors.Load()), func(name string) bool { return name == peer.Node })
			if t.predecessors.Store(&left); len(left) == 0 {
				break
			}
		}
	}
	return *t.predecessors.Load()
}

// watchPredecessors notes a node's standing down while it can be seen, since it may be away again
// by the time that someone asks.
func (t *Term) watchPredecessors() {
	for left := t.Predecessors(t.ctx); len(left) > 0 && clock.Sleep(t.ctx, requestTimeout); {
		left = t.Predecessors(t.ctx)
	}
}

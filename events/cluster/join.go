package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
)

// join brings the replica to where the stream leads on from it. It founds the cluster if that falls to this node.
func (f *follower) join(ctx context.Context) (*Term, error) {
	latest, err := f.stream.latest(ctx)
	if err != nil {
		if f.replica.progress().hasFollowed() {
			return nil, fmt.Errorf("%w (%w)", errNoMajority, err)
		}
		if err := f.stream.create(ctx); err != nil {
			_, absent := f.everyNode(ctx)
			return nil, cmp.Or(absent, fmt.Errorf("the cluster is forming: %w", err))
		}
		return nil, nil
	}
	if latest == nil {
		return f.found(ctx)
	}
	f.see(latest)
	if err := f.replica.open(ctx, latest.Log); err != nil {
		return nil, err
	}
	needed := f.replica.progress().membership != latest.membership || f.behind.Load()
	if f.joined = true; !needed && !f.mayRepair() {
		return nil, nil
	}
	return nil, f.refill(ctx, latest.membership, needed)
}

// refill copies the log and indexes it. An idle cluster signs no checkpoint, so that work would
// otherwise be left to a takeover.
func (f *follower) refill(ctx context.Context, m membership, needed bool) error {
	f.setRole(false, "it is copying the log from another node")
	f.behind.Store(true)
	err := f.copyLog(ctx, m)
	f.repaired = time.Now()
	log := f.replica.log.Load()
	if f.behind.Store(needed && err != nil); f.behind.Load() || log == nil {
		f.joined = false
		clock.Sleep(ctx, beatEvery)
		return fmt.Errorf("it cannot copy the log from another node: %w", err)
	}
	f.setRole(false, "it is indexing the log that it has copied")
	control, err := log.Head(ctx, events.ControlLane)
	if err != nil {
		return err
	}
	return f.settle(ctx, lastCheckpointOf(ctx, log, control))
}

// mayRepair reports whether it is time to replace a log that has lost records to damage. If no other
// node can help, this one goes on with the lanes that are sound.
func (f *follower) mayRepair() bool {
	return f.replica.log.Load().Lost() && time.Since(f.repaired) > time.Minute
}

// found writes the first entry if this node has the longest log. All nodes have to answer, so that
// an empty one never starts a new log beside one that was restored or ran alone.
func (f *follower) found(ctx context.Context) (*Term, error) {
	at := f.replica.progress()
	if at.hasFollowed() {
		return nil, fmt.Errorf("the cluster's stream is empty, though this node has followed it; if two nodes were lost, see docs/cluster.md")
	}
	nodes, err := f.everyNode(ctx)
	if err != nil {
		return nil, err
	}
	founder := slices.MaxFunc(nodes, func(a, b Status) int {
		return cmp.Or(a.Newest.Compare(b.Newest), cmp.Compare(a.Applied, b.Applied), a.Log.Compare(b.Log), cmp.Compare(b.Node, a.Node))
	})
	for _, node := range nodes {
		if !node.Log.IsZero() && node.Log != founder.Log {
			clock.Sleep(ctx, beatEvery)
			return nil, fmt.Errorf("nodes %s and %s hold different logs; keep the data folder of one, and start the other with an empty one", founder.Node, node.Node)
		}
	}
	if founder.Node != f.options.Name {
		return nil, fmt.Errorf("it waits for node %s to start the log", founder.Node)
	}
	if err := f.replica.open(ctx, events.ID{}); err != nil {
		return nil, err
	}
	if at.Cluster == "" { // or else an earlier try may yet be stored
		at.Cluster, at.Key = rand.Text(), newStreamKey()
	}
	at.Base = f.replica.progress().Applied
	if err := errors.Join(f.replica.log.Load().Archive().Sync(), f.replica.join(at.membership, at.Key)); err != nil {
		return nil, err
	}
	return f.claim(ctx, &entry{header: header{membership: at.membership, Log: f.replica.log.Load().LogID()}, Sequence: at.Base})
}

func (f *follower) everyNode(ctx context.Context) (nodes []Status, err error) {
	for node := range f.mesh.survey(ctx) {
		switch {
		case node.Node == "":
			err = fmt.Errorf("a new cluster needs all its nodes, and %s does not answer: %s", node.Address, node.Problem)
		case node.Format == 0:
			err = fmt.Errorf("node %s runs the first release; stop it and start it with this one", node.Node)
		case slices.ContainsFunc(nodes, func(other Status) bool { return other.Node == node.Node }):
			err = fmt.Errorf("two of cluster.peers answer as node %s; give each node its own cluster.node", node.Node)
		}
		nodes = append(nodes, node)
	}
	if err != nil {
		clock.Sleep(ctx, beatEvery)
	}
	return nodes, err
}

package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// join finds the replica's place in the stream. It founds the cluster if that falls to this node.
func (f *follower) join(ctx context.Context) (*Term, error) {
	latest, err := f.broker.latest(ctx)
	if err != nil {
		if f.replica.place().Applied > 0 {
			return nil, fmt.Errorf("%w (%w)", errNoMajority, err)
		}
		if err := f.broker.createStream(ctx); err != nil {
			_, absent := f.everyNode(ctx)
			return nil, cmp.Or(absent, fmt.Errorf("the cluster is forming: %w", err))
		}
		return nil, nil
	}
	if latest == nil {
		return f.found(ctx)
	}
	f.see(latest)
	if err := f.replica.open(ctx, latest.Header.Log); err != nil {
		return nil, err
	}
	if f.replica.place().Cluster != latest.Header.Cluster {
		f.setRole(false, "it is filling its log from another node")
		if err := f.fill(ctx, latest.Header.Cluster); err != nil {
			sleep(ctx, beatEvery)
			return nil, fmt.Errorf("it cannot fill its log from another node: %w", err)
		}
	}
	f.joined = true
	return nil, nil
}

// found writes the first entry if this node has the longest log. All nodes have to answer, so that
// an empty one never starts a new log beside one that was restored or ran alone.
func (f *follower) found(ctx context.Context) (*Term, error) {
	at := f.replica.place()
	if at.Applied > 0 {
		return nil, fmt.Errorf("the cluster's stream is empty, though this node has followed it; if two nodes were lost, see docs/cluster.md")
	}
	nodes, err := f.everyNode(ctx)
	if err != nil {
		return nil, err
	}
	founder := slices.MaxFunc(nodes, func(a, b Status) int {
		return cmp.Or(a.Newest.Compare(b.Newest), a.Log.Compare(b.Log), cmp.Compare(b.Node, a.Node))
	})
	for _, node := range nodes {
		if !node.Log.IsZero() && node.Log != founder.Log {
			sleep(ctx, beatEvery)
			return nil, fmt.Errorf("nodes %s and %s hold different logs; keep the data folder of one, and start the other with an empty one", founder.Node, node.Node)
		}
	}
	if founder.Node != f.options.Name {
		return nil, fmt.Errorf("it waits for node %s to start the log", founder.Node)
	}
	if err := f.replica.open(ctx, events.ID{}); err != nil {
		return nil, err
	}
	at.Cluster = cmp.Or(at.Cluster, rand.Text()) // an earlier try may yet be stored
	if err := f.replica.moveTo(at); err != nil {
		return nil, err
	}
	return f.claim(ctx, &entry{Header: header{Cluster: at.Cluster, Log: f.replica.log.Load().LogID()}})
}

func (f *follower) everyNode(ctx context.Context) (nodes []Status, err error) {
	for node := range f.mesh.survey(ctx) {
		switch {
		case node.Node == "":
			err = fmt.Errorf("a new cluster needs all its nodes, and %s does not answer: %s", node.Address, node.Problem)
		case slices.ContainsFunc(nodes, func(other Status) bool { return other.Node == node.Node }):
			err = fmt.Errorf("two of cluster.peers answer as node %s; give each node its own cluster.node", node.Node)
		}
		nodes = append(nodes, node)
	}
	if err != nil {
		sleep(ctx, beatEvery)
	}
	return nodes, err
}

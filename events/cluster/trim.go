package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
)

const (
	trimEvery = 5 * time.Second
	// The stream keeps this much for a node that is away. One that is further behind copies the log.
	keptEntries, keptBytes = 100_000, 256 << 20
	// trimBytes is the least that is worth a trim.
	trimBytes = 8 << 20
)

// trim drops the commits that the nodes' archives have synced. A try that fails is only made again.
func (t *Term) trim() {
	for clock.Sleep(t.ctx, trimEvery) {
		ctx, cancel := context.WithTimeout(t.ctx, trimEvery)
		if state, err := t.node.stream.State(ctx); err == nil && state.Bytes > trimBytes {
			switch synced := t.synced(ctx); {
			case len(synced) == len(t.node.options.Peers) && state.Bytes <= keptBytes:
				_ = t.trimThrough(ctx, synced[len(synced)-1])
			case len(synced) >= 2 && (state.Msgs > keptEntries || state.Bytes > keptBytes):
				_ = t.trimThrough(ctx, synced[1])
			}
		}
		cancel()
	}
}

// synced returns how far each node that answers has synced its archive, the furthest first.
func (t *Term) synced(ctx context.Context) (sequences []uint64) {
	cluster := t.node.replica.progress().Cluster
	for peer := range t.node.mesh.survey(ctx) {
		if peer.Cluster == cluster {
			sequences = append(sequences, peer.Synced)
		}
	}
	slices.Sort(sequences)
	slices.Reverse(sequences)
	return sequences
}

// trimThrough keeps the entry with that sequence, so that the stream always has one.
func (t *Term) trimThrough(ctx context.Context, sequence uint64) error {
	base := t.node.replica.progress().Base
	return t.node.stream.Trim(ctx, max(sequence, base)-base)
}

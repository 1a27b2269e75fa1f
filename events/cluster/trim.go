package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store"
)

const (
	trimEvery = 5 * time.Second
	// The stream keeps this much for a node that is away. One that is further behind copies the log.
	keptEntries, keptBytes = 100_000, 256 << 20
	// trimBytes is the least that is worth a trim.
	trimBytes = 8 << 20

	paddingEntries, paddingBytes = 36, 192 << 10 // in base64, a little over 8 MiB
)

// Erase removes records' bodies on every node, and keeps their hashes. Nil means that this node's
// data folder is rid of them. Once it has been committed, a later term finishes it.
func (t *Term) Erase(ctx context.Context, bodies map[string][]events.Erasure) error {
	if err := t.CommitErasure(bodies); err != nil {
		return err
	}
	if err := t.local.Maintain(ctx); err != nil {
		return err
	}
	for t.flush(ctx, t.node.replica.progress().Applied) != nil || t.node.compact() != nil {
		if !sleep(ctx, beatEvery) || t.over() != nil {
			return errors.Join(ctx.Err(), t.over())
		}
	}
	return nil
}

// trim drops the commits that the nodes' archives have synced. A try that fails is only made again.
func (t *Term) trim() {
	for {
		applied := t.node.replica.progress().Applied
		if !sleep(t.ctx, trimEvery) {
			return
		}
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
		_ = t.flush(t.ctx, applied)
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

// flush rids the stream's files of the commits before the last erasure, if a node that has come as
// far as applied still has them. So it is done again for one that was away.
//
// A trim leaves the bytes of a block that still has a message, and the stream cannot be made anew
// without giving up the fence. So the largest block that JetStream makes is filled with padding first.
func (t *Term) flush(ctx context.Context, applied uint64) error {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	t.mu.Lock()
	erased, needed := t.header.Erased, false
	t.mu.Unlock()
	if erased == 0 {
		return nil
	}
	for peer := range t.node.mesh.survey(ctx) {
		needed = needed || peer.Applied >= applied && peer.Flushed < erased
	}
	if !needed && t.node.replica.flushed.Load() >= erased {
		return nil
	}
	from, to, err := t.pad()
	if err != nil {
		return err
	}
	// A node that is only a little behind is given the time to catch up.
	for patience := time.Now().Add(trimEvery); ; {
		synced := t.synced(ctx)
		if len(synced) >= 2 && (synced[len(synced)-1] >= to || synced[1] >= to && time.Now().After(patience)) {
			break
		}
		if !sleep(ctx, beatEvery) || t.over() != nil {
			return errors.Join(ctx.Err(), t.over())
		}
	}
	for { // It has to succeed, or each try would add padding.
		trimming, cancel := context.WithTimeout(ctx, trimEvery)
		err := t.trimThrough(trimming, to)
		if cancel(); err == nil {
			return t.announce(func(h *header) { h.Flushed = from })
		} else if !sleep(ctx, beatEvery) || t.over() != nil {
			return err
		}
	}
}

// pad commits padding, and returns the sequences before and after it.
func (t *Term) pad() (from, to uint64, err error) {
	from = t.node.replica.progress().Applied
	for i := 0; i < paddingEntries && err == nil; i++ {
		padding := make([]byte, paddingBytes)
		rand.Read(padding) // Raft would compress anything else.
		err = t.announce(func(h *header) { h.Padding = padding })
	}
	to = t.node.replica.progress().Applied
	for i := 0; i < store.ArchivedEvery && err == nil; i++ { // so that the archives reach the end
		err = t.CommitEmpty()
	}
	return from, to, err
}

// compact has JetStream drop what it has applied from its Raft log, after a flush.
func (n *Node) compact() error {
	n.compacting.Lock()
	defer n.compacting.Unlock()
	r := n.replica
	flushed := r.flushed.Load()
	if flushed == r.compacted {
		return nil
	}
	if err := n.stream.snapshot(); err != nil {
		return err
	}
	r.compacted = flushed
	return durable.WriteFile(r.path(flushedFile), strconv.AppendUint(nil, flushed, 10))
}

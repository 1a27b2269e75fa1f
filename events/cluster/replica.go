package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store"
)

// The files that a node keeps in store.ClusterFolder, beside JetStream's.
const memberFile, flushedFile = "member", "flushed"

var (
	// errForeign marks a data folder that can never follow this cluster.
	errForeign = errors.New("to join the cluster, stop this node, move its data folder aside and start it again; it then copies the log from the others")
	errBehind  = errors.New("its log lacks commits that it cannot get from the stream")
)

// progress says that a log holds the commits of a cluster up to a sequence.
type progress struct {
	membership
	Applied uint64
}

func (p progress) hasFollowed() bool { return p.Cluster != "" && p.Applied > p.Base }

// replica is the node's own log. One goroutine at a time changes it.
type replica struct {
	dir    string
	logger *slog.Logger
	unlock func() error
	log    atomic.Pointer[store.Store] // nil until the log's id is known

	mu sync.Mutex
	at progress

	restored atomic.Bool // the folder has the marker of a restore

	openedAt  uint64        // the sequence from which it has applied every entry
	flushed   atomic.Uint64 // see Status.Flushed
	compacted uint64        // the same for the stream's Raft log
}

func openReplica(ctx context.Context, dir string, logger *slog.Logger) (_ *replica, err error) {
	r := &replica{dir: dir, logger: logger}
	if r.unlock, err = store.Lock(dir); err != nil {
		return nil, err
	}
	if !store.Exists(dir) {
		return r, nil
	}
	if text, err := os.ReadFile(r.path(memberFile)); err == nil && json.Unmarshal(text, &r.at.membership) != nil {
		r.at = progress{} // It only has to compare its log with a peer's.
	}
	if text, err := os.ReadFile(r.path(flushedFile)); err == nil && json.Unmarshal(text, &r.compacted) == nil {
		r.flushed.Store(r.compacted)
	}
	if err := r.open(ctx, events.ID{}); err != nil {
		return nil, errors.Join(err, r.unlock())
	}
	return r, nil
}

// open makes sure that there is a log, and that it has the id, unless that is zero.
func (r *replica) open(ctx context.Context, id events.ID) error {
	if r.log.Load() == nil {
		log, err := store.Open(ctx, store.Options{Dir: r.dir, Logger: r.logger, LogID: id, Replica: true, Follows: r.progress().Cluster != ""})
		if err != nil {
			return err
		}
		_, err = os.Stat(filepath.Join(r.dir, store.RestoredFile))
		r.restored.Store(err == nil)
		r.log.Store(log)
		r.openedAt = log.Archive().Sequence()
		r.setApplied(r.openedAt)
	}
	if own := r.log.Load().LogID(); !id.IsZero() && own != id {
		return fmt.Errorf("%s holds the log %s, and the cluster keeps the log %s; %w", r.dir, own, id, errForeign)
	}
	return nil
}

func (r *replica) path(name string) string { return filepath.Join(r.dir, store.ClusterFolder, name) }

func (r *replica) progress() progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.at
}

func (r *replica) setApplied(sequence uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.at.Applied = sequence
}

// join records that the log's commits are those of a cluster.
func (r *replica) join(m membership) error {
	text, err := json.Marshal(m)
	if err == nil {
		err = durable.WriteFile(r.path(memberFile), text)
	}
	if err == nil {
		r.mu.Lock()
		r.at.membership = m
		r.mu.Unlock()
	}
	return err
}

// apply takes in the entry that follows the replica's progress.
func (r *replica) apply(e *entry) error {
	if at := r.progress(); e.Sequence != at.Applied+1 || e.membership != at.membership {
		return errBehind
	}
	if err := r.log.Load().Apply(e.Commit); err != nil {
		return err
	}
	if e.Phase == serving { // A gateway has started, and has dealt with a restore.
		if err := r.setRestored(false); err != nil {
			return err
		}
	}
	if e.Flushed > 0 && e.Flushed >= r.openedAt { // It was there for all the padding.
		r.flushed.Store(e.Flushed)
	}
	r.setApplied(e.Sequence)
	return nil
}

// setRestored puts the marker of a restore in the folder, or takes it out.
func (r *replica) setRestored(restored bool) (err error) {
	switch marker := filepath.Join(r.dir, store.RestoredFile); {
	case restored == r.restored.Load():
		return nil
	case restored:
		err = os.WriteFile(marker, nil, 0o600)
	default:
		err = os.Remove(marker)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.restored.Store(restored)
	return durable.Sync(r.dir)
}

// lastHeads returns the control lane's head and those that its last checkpoint event does not
// cover. Between them they vouch for every record.
func lastHeads(ctx context.Context, log *store.Store) ([]events.Head, error) {
	control, err := log.Head(ctx, events.ControlLane)
	if err != nil {
		return nil, err
	}
	var since events.ID
	for from, window := control.Position+1, uint64(64); from > 1 && since.IsZero(); window *= 4 {
		from -= min(window, from-1)
		for record, err := range log.Read(ctx, control.Lane, from) {
			if err == nil && record.Kind == events.Checkpointed {
				since = record.ID
			}
		}
	}
	heads := []events.Head{control}
	changed, err := log.Lanes(ctx, since)
	for _, lane := range changed {
		head, err := log.Head(ctx, lane)
		if err != nil {
			return nil, err
		}
		if head.ID.Compare(since) > 0 {
			heads = append(heads, head)
		}
	}
	return heads, err
}

func (r *replica) closeLog() error {
	if log := r.log.Swap(nil); log != nil {
		return log.Close()
	}
	return nil
}

func (r *replica) close() error { return errors.Join(r.closeLog(), r.unlock()) }

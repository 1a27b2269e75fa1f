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
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store"
)

// memberFile is what a node keeps in store.ClusterFolder, beside JetStream's files. It fits in a sector.
const memberFile, memberBytes = "member", 256

var (
	// errForeign marks a data folder that can never follow this cluster.
	errForeign = errors.New("to join the cluster, stop this node, move its data folder aside and start it again; it then copies the log from the others")
	errBehind  = errors.New("its log lacks commits that it cannot get from the stream")
)

// progress says that a log holds the commits of a cluster up to a sequence.
type progress struct {
	membership
	Key     streamKey `json:"key"` // opens the commits after Applied
	Applied uint64    `json:"-"`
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
}

func openReplica(ctx context.Context, dir string, logger *slog.Logger) (_ *replica, err error) {
	r := &replica{dir: dir, logger: logger}
	if r.unlock, err = store.Lock(dir); err != nil {
		return nil, err
	}
	if !store.Exists(dir) {
		return r, nil
	}
	if text, err := os.ReadFile(r.memberPath()); err == nil && json.Unmarshal(text, &r.at) != nil {
		r.at = progress{} // It only has to compare its log with a peer's.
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
		r.setApplied(log.Archive().Sequence())
	}
	if own := r.log.Load().LogID(); !id.IsZero() && own != id {
		return fmt.Errorf("%s holds the log %s, and the cluster keeps the log %s; %w", r.dir, own, id, errForeign)
	}
	return nil
}

func (r *replica) memberPath() string { return filepath.Join(r.dir, store.ClusterFolder, memberFile) }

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

// join records that the log's commits are those of a cluster, and the key to those that follow. It
// writes in place, since a temporary file that a crash left would keep a key for ever.
func (r *replica) join(m membership, key streamKey) error {
	text, err := json.Marshal(progress{membership: m, Key: key})
	if err == nil {
		err = durable.WriteAt(r.memberPath(), fmt.Appendf(nil, "%-*s\n", memberBytes-1, text), 0)
	}
	if err = errors.Join(err, durable.Sync(filepath.Dir(r.memberPath()))); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.at.membership, r.at.Key = m, key
	return nil
}

// apply takes in the commit that follows the replica's progress.
func (r *replica) apply(h *header, c *archive.Commit) error {
	at, log := r.progress(), r.log.Load()
	if c.Sequence != at.Applied+1 || h.membership != at.membership {
		return errBehind
	}
	err := log.Apply(c)
	if err == nil && h.Phase == serving { // A gateway has started, and has dealt with a restore.
		err = r.setRestored(false)
	}
	if err == nil && h.Generation > at.Key.Generation {
		if err = log.Archive().Sync(); err == nil { // Without the old key, the stream cannot give those commits again.
			err = r.join(at.membership, at.Key.advance(h.Generation))
		}
	}
	if err == nil {
		r.setApplied(c.Sequence)
	}
	return err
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
	since := lastCheckpointOf(ctx, log, control)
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

// lastCheckpointOf returns the id of the control lane's last checkpoint event, or zero.
func lastCheckpointOf(ctx context.Context, log *store.Store, control events.Head) (id events.ID) {
	for from, window := control.Position+1, uint64(64); from > 1 && id.IsZero(); window *= 4 {
		from -= min(window, from-1)
		for record, err := range log.Read(ctx, control.Lane, from) {
			if err == nil && record.Kind == events.Checkpointed {
				id = record.ID
			}
		}
	}
	return id
}

func (r *replica) closeLog() error {
	if log := r.log.Swap(nil); log != nil {
		return log.Close()
	}
	return nil
}

func (r *replica) close() error { return errors.Join(r.closeLog(), r.unlock()) }

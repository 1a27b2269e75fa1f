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
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
)

const (
	// folder, in the data folder, holds all that a node has and a single gateway has not.
	folder    = "cluster"
	placeFile = "place"
	// savePlaceEvery is how many entries may be applied a second time after a kill.
	savePlaceEvery = 1024
)

// errForeign marks a data folder that can never follow this cluster.
var errForeign = errors.New("to join the cluster, stop this node, move its data folder aside and start it again; it then fills itself from the others")

// place says that a log holds at least the entries of a cluster's stream up to a sequence.
type place struct {
	Cluster string `json:"cluster"`
	Applied uint64 `json:"applied"`
}

// replica is the node's own log. One goroutine at a time changes it.
type replica struct {
	dir    string
	logger *slog.Logger
	lock   *flock.Flock
	log    atomic.Pointer[store.Store] // nil until the log's id is known

	mu    sync.Mutex
	at    place
	saved place

	restored atomic.Bool // the folder has the marker of a restore
}

func openReplica(ctx context.Context, dir string, logger *slog.Logger) (*replica, error) {
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	r := &replica{dir: dir, logger: logger, lock: flock.New(filepath.Join(dir, folder, "lock"))}
	if locked, err := r.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another inturn; each node needs its own", dir)
	}
	if !store.Exists(dir) {
		return r, nil
	}
	_, err := os.Stat(filepath.Join(dir, store.RestoredFile))
	r.restored.Store(err == nil)
	if text, err := os.ReadFile(r.placePath()); err == nil && json.Unmarshal(text, &r.saved) == nil {
		r.at = r.saved // with no place, the node only has to compare its log with a peer's
	}
	if err := r.open(ctx, events.ID{}); err != nil {
		return nil, errors.Join(err, r.lock.Unlock())
	}
	return r, nil
}

// open makes sure that there is a log, and that it has the id, unless that is zero.
func (r *replica) open(ctx context.Context, id events.ID) error {
	if r.log.Load() == nil {
		log, err := store.Open(ctx, store.Options{Dir: r.dir, Logger: r.logger, LogID: id})
		if err != nil {
			return err
		}
		r.log.Store(log)
	}
	if own := r.log.Load().LogID(); !id.IsZero() && own != id {
		return fmt.Errorf("%s holds the log %s, and the cluster keeps the log %s; %w", r.dir, own, id, errForeign)
	}
	return nil
}

func (r *replica) placePath() string { return filepath.Join(r.dir, folder, placeFile) }

func (r *replica) place() place {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.at
}

func (r *replica) moveTo(p place) error {
	r.mu.Lock()
	r.at = p
	r.mu.Unlock()
	if p.Cluster == r.saved.Cluster && p.Applied >= r.saved.Applied && p.Applied < r.saved.Applied+savePlaceEvery {
		return nil
	}
	return r.savePlace()
}

func (r *replica) savePlace() error {
	p := r.place()
	text, err := json.Marshal(p)
	if err == nil {
		err = renameio.WriteFile(r.placePath(), text, 0o600, renameio.WithTempDir(filepath.Dir(r.placePath())))
	}
	if err == nil {
		r.saved, err = p, store.SyncPaths(filepath.Dir(r.placePath()))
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
	return store.SyncPaths(r.dir)
}

// newest returns the highest id in the log.
func (r *replica) newest(ctx context.Context) (id events.ID, _ error) {
	log := r.log.Load()
	if log == nil {
		return id, nil
	}
	control, err := log.Head(ctx, events.ControlLane)
	if err != nil {
		return id, err
	}
	id = control.ID
	changed, err := log.Lanes(ctx, control.ID)
	for _, lane := range changed {
		head, err := log.Head(ctx, lane)
		if err != nil {
			return id, err
		}
		if head.ID.Compare(id) > 0 {
			id = head.ID
		}
	}
	return id, err
}

func (r *replica) close() (err error) {
	if log := r.log.Load(); log != nil {
		err = errors.Join(r.savePlace(), log.Close())
	}
	return errors.Join(err, r.lock.Unlock())
}

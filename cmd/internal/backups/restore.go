package backups

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

const (
	restoreBatchBytes = 128 << 10
	// restoreWriters is how many lanes are written at once, so that small ones share a sync.
	restoreWriters = 32
)

// Restore writes a log that was found sound into an empty data folder, marked so that its gateway
// starts paused. Records that a recovery gave up are left out.
func Restore(ctx context.Context, l *auditor.Log, dir string, progress func(events uint64)) error {
	if len(l.Lanes) > 0 {
		return errors.New("this export holds only some lanes; a restore needs a whole one, such as `inturn backup` writes")
	}
	if held, err := contents(dir); err != nil {
		return err
	} else if len(held) > 0 {
		return fmt.Errorf("the data folder %s is not empty; stop its gateway and move it aside, or choose another", dir)
	}
	folder, err := store.Open(ctx, store.Options{Dir: dir, LogID: l.Log})
	if err != nil {
		return err
	}
	r := restorer{Source: l.Source, folder: folder, progress: progress}
	if err := errors.Join(r.fill(ctx, dir), folder.Close()); err != nil {
		return errors.Join(err, empty(dir))
	}
	return nil
}

type restorer struct {
	audit.Source
	folder   *store.Store
	progress func(events uint64)
	done     atomic.Uint64
}

// fill starts with the marker and the checkpoint, and ends with the control lane. So if it is cut
// short, a gateway finds the control lane damaged and sends nothing.
func (r *restorer) fill(ctx context.Context, dir string) error {
	if err := errors.Join(os.WriteFile(filepath.Join(dir, store.RestoredFile), nil, 0o600), r.folder.SaveCheckpoint(r.Note, r.Signer)); err != nil {
		return err
	}
	stored, err := r.Records.Lanes(ctx, events.ID{})
	if err != nil {
		return err
	}
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(restoreWriters)
	for _, lane := range stored {
		if lane != events.ControlLane {
			writers.Go(func() error { return r.copyLane(writing, lane) })
		}
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return r.copyLane(ctx, events.ControlLane)
}

func (r *restorer) copyLane(ctx context.Context, lane string) error {
	var (
		replay  = projections.NewReplay(r.Log, lane)
		batch   []events.Record
		size    int
		written uint64
	)
	for record, err := range r.Records.Read(ctx, lane, 0) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			replay.Fail(err)
			continue
		} else if err != nil {
			return err
		}
		if _, sound := replay.Add(&record, nil); !sound {
			continue
		}
		r.progress(r.done.Add(1))
		if batch, size = append(batch, record), size+len(record.Raw); size >= restoreBatchBytes {
			if err := r.folder.Append(ctx, lane, written, batch); err != nil {
				return err
			}
			batch, size, written = nil, 0, record.Position
		}
	}
	if replay.Damage != nil {
		return fmt.Errorf("the backup changed while it was read: %w", replay.Damage)
	}
	return r.folder.Append(ctx, lane, written, batch)
}

// contents lists a folder that may not exist. A new volume has lost+found, which does not count.
func contents(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "lost+found" }), err
}

// empty takes back a restore that failed.
func empty(dir string) error {
	entries, err := contents(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

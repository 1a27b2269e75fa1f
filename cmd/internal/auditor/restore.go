package auditor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/audit"
)

const (
	restoreBatchBytes = 512 << 10
	// restoreWriters is how many lanes are written at once, so that small ones share a sync.
	restoreWriters = 32
)

// Restore verifies the log and writes it into an empty data folder, marked so that its gateway
// starts paused. Records that a recovery gave up are left out.
func (l *Log) Restore(ctx context.Context, dir string, options audit.Options) (*audit.Verdict, error) {
	if len(l.Lanes) > 0 {
		return nil, errors.New("this export holds only some lanes; a restore needs a whole one, such as `inturn backup` writes")
	}
	if held, err := contents(dir); err != nil {
		return nil, err
	} else if len(held) > 0 {
		return nil, fmt.Errorf("the data folder %s is not empty; stop its gateway and move it aside, or choose another", dir)
	}
	verdict, err := audit.Verify(ctx, l.Source, options)
	if err != nil {
		return nil, err
	} else if !verdict.Sound {
		return verdict, ErrDamaged
	}
	folder, err := store.Open(ctx, store.Options{Dir: dir, LogID: l.Log})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(l.fill(ctx, dir, folder), folder.Close()); err != nil {
		return nil, errors.Join(err, empty(dir))
	}
	return verdict, nil
}

// fill starts with the marker and the checkpoint, and ends with the control lane. So if it is cut
// short, a gateway finds the control lane damaged and sends nothing.
func (l *Log) fill(ctx context.Context, dir string, folder *store.Store) error {
	if err := errors.Join(os.WriteFile(filepath.Join(dir, store.RestoredFile), nil, 0o600), folder.SaveCheckpoint(l.Note, l.Signer)); err != nil {
		return err
	}
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(restoreWriters)
	for head, err := range l.Records.Heads(writing, events.ID{}) {
		writers.Go(func() error {
			if err != nil || head.Lane == events.ControlLane {
				return err
			}
			return l.copyLane(writing, folder, head.Lane)
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return l.copyLane(ctx, folder, events.ControlLane)
}

func (l *Log) copyLane(ctx context.Context, folder *store.Store, lane string) error {
	var (
		replay  = projections.NewReplay(l.Log, lane)
		batch   []events.Record
		size    int
		written uint64
	)
	for record, err := range l.Records.Read(ctx, lane, 0) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			replay.Fail(err)
			continue
		} else if err != nil {
			return err
		}
		if _, sound := replay.Add(&record, nil); !sound {
			continue
		}
		if batch, size = append(batch, record), size+len(record.Raw); size >= restoreBatchBytes {
			if err := folder.Append(ctx, lane, written, batch); err != nil {
				return err
			}
			batch, size, written = nil, 0, record.Position
		}
	}
	if replay.Damage != nil {
		return fmt.Errorf("the backup changed while it was read: %w", replay.Damage)
	}
	return folder.Append(ctx, lane, written, batch)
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

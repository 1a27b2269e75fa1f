package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store/format1"
)

// keptFolder gets the files of the first release if its log was damaged.
var keptFolder = filepath.Join(archive.DamagedFolder, "format-1")

// upgrade copies a folder of the first release into an archive. Until its last step, which replaces
// the id file, either release can open the folder and finds it as it was.
func upgrade(ctx context.Context, options Options, id events.ID) error {
	dir, folder := options.Dir, filepath.Join(options.Dir, upgradedFolder)
	options.Logger.Info("upgrading the data folder; this copies every record once", "data", dir)
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := writeUpgraded(ctx, options, id); err != nil {
		return errors.Join(fmt.Errorf("upgrade the data folder, which is unchanged and needs as much free space as it takes: %w", err), os.RemoveAll(folder))
	}
	return writeID(dir, id)
}

func writeUpgraded(ctx context.Context, options Options, id events.ID) (err error) {
	dir := options.Dir
	signed, err := readCheckpoint(dir)
	if err != nil {
		return err
	}
	a, err := archive.Open(ctx, archive.Options{Dir: filepath.Join(dir, upgradedFolder), Log: id, Logger: options.Logger, SegmentBytes: options.segmentBytes})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	found, err := copyFormat1(ctx, dir, a)
	if err != nil {
		return err
	}
	if err := errors.Join(a.Append(&archive.Commit{Sequence: a.Sequence() + 1, Checkpoint: signed}), a.Sync()); err != nil {
		return err
	}
	fault, err := checkCopy(ctx, a, signed)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(found.Flaws, func(f archive.Flaw) bool { return !f.Interrupted }); i >= 0 {
		fault = cmp.Or(fault, errors.New(found.Flaws[i].String()))
	}
	if fault != nil { // It is upgraded all the same, so that the lane can be recovered.
		options.Logger.Error("the log was damaged before the upgrade; its old files are kept", "fault", fault, "in", filepath.Join(dir, keptFolder))
		if err := os.MkdirAll(filepath.Join(dir, keptFolder), 0o700); err != nil {
			return err
		}
	}
	if found.JournalDamaged {
		if err := (&Store{options: options}).markRestored("the journal is damaged"); err != nil {
			return err
		}
	}
	return errors.Join(writeState(dir, state{stopped: true, sequence: a.Sequence()}), durable.Sync(dir))
}

// finishUpgrade clears the old files away, and then gives the archive its name.
func finishUpgrade(dir string) error {
	folder := filepath.Join(dir, upgradedFolder)
	if !exists(folder) {
		return nil
	}
	for _, name := range format1.Files {
		var err error
		if kept := filepath.Join(dir, keptFolder); exists(kept) {
			err = os.Rename(filepath.Join(dir, name), filepath.Join(kept, name))
		} else {
			err = os.RemoveAll(filepath.Join(dir, name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := durable.Sync(dir); err != nil {
		return err
	}
	return errors.Join(os.Rename(folder, filepath.Join(dir, archiveFolder)), durable.Sync(dir))
}

// copyFormat1 appends each record of a folder of the first release once. The archive's sequence
// counts them, so that of a cluster's nodes the one with the longest log has the highest.
func copyFormat1(ctx context.Context, dir string, a *archive.Archive) (format1.Findings, error) {
	var (
		c     archive.Commit
		size  int
		heads = map[string]uint64{} // of the lanes in c
	)
	flush := func() error {
		if err := a.Append(&c); err != nil {
			return err
		}
		c.Appends, size, heads = nil, 0, map[string]uint64{}
		_, err := a.Maintain(ctx)
		return err
	}
	found, err := format1.Read(dir, func(records []events.Record) (err error) {
		lane := records[0].Lane
		head, known := heads[lane]
		if !known {
			if head, err = a.Position(lane); err != nil {
				return err
			}
		}
		for len(records) > 0 && records[0].Position <= head { // After a crash, two places hold them.
			records = records[1:]
		}
		for i := range records {
			heads[lane], size = max(heads[lane], records[i].Position), size+len(records[i].Raw)
		}
		if len(records) > 0 {
			c.Appends, c.Sequence = append(c.Appends, records), c.Sequence+uint64(len(records))
		}
		if size < batchBytes {
			return nil
		}
		return flush()
	})
	if err == nil && size > 0 {
		err = flush()
	}
	return found, err
}

// checkCopy reads an archive back, and returns the first way in which it falls short of the signed
// checkpoint.
func checkCopy(ctx context.Context, a *archive.Archive, signed archive.Checkpoint) (fault, _ error) {
	if signed.Note == nil {
		return nil, nil
	}
	checkpoint, fault := events.OpenCheckpoint(signed.Note, signed.Signer)
	if fault != nil {
		return fault, nil
	}
	heads := map[string]events.Head{}
	fault, err := checkChain(ctx, a, events.Head{Lane: events.ControlLane, Position: checkpoint.Position, Hash: checkpoint.Hash}, func(r *events.Record) {
		if r.Kind == events.Checkpointed {
			named, _ := events.ParseHeads(r.Public) // An audit reports a list that does not parse.
			for _, head := range named {
				heads[head.Lane] = head
			}
		}
	})
	for _, head := range heads {
		if fault != nil || err != nil {
			break
		}
		fault, err = checkChain(ctx, a, head, func(*events.Record) {})
	}
	return fault, err
}

// checkChain sees that a lane's chain leads to a head, from its origin or its last recovery.
func checkChain(ctx context.Context, a *archive.Archive, head events.Head, visit func(*events.Record)) (fault, _ error) {
	hash, broken := events.Origin(a.LogID(), head.Lane).Hash, false
	for record, err := range a.Read(ctx, head.Lane, 1) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			continue
		} else if err != nil {
			return nil, err
		}
		recovers := record.Kind == events.Recovered
		broken, hash = !recovers && (broken || !record.Follows(hash)), record.Hash
		if visit(&record); !broken && (hash == head.Hash || recovers && record.Position > head.Position) {
			return nil, nil
		}
	}
	return fmt.Errorf("lane %s does not lead to position %d of the signed checkpoint", head.Lane, head.Position), nil
}

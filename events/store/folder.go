package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/durable"
	"github.com/inturn-gateway/inturn/events/store/format1"
)

// The files of a data folder.
const (
	lockFile       = "lock"
	idFile         = "log-id"
	stateFile      = "state"
	checkpointFile = "checkpoint"
	signerFile     = "signer.pub"
	ballastFile    = "ballast"
	commitsFolder  = "commits"
	archiveFolder  = "archive"
	lastRunFolder  = "last-run"
	// An archive is written under one of these names, and gets its own once it is whole.
	upgradedFolder, copiedFolder = "archive.upgraded", "archive.copied"
	replacedFolder               = "archive.replaced"

	// ClusterFolder holds all that a node has and a single gateway has not.
	ClusterFolder = "cluster"
	// RestoredFile marks a folder that may lack the latest records. The gateway then starts paused
	// and takes every open ticket as possibly sent.
	RestoredFile = "restored"
)

// idPrefix keeps the first release, which wants the id alone, from opening the folder.
const idPrefix = "format 2\n"

// Exists reports whether dir holds a log.
func Exists(dir string) bool {
	return exists(filepath.Join(dir, idFile)) || exists(filepath.Join(dir, archiveFolder))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Lock makes a data folder if need be, and keeps other processes out of it.
func Lock(dir string) (unlock func() error, _ error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another inturn; stop that one or choose another folder", dir)
	}
	return lock.Unlock, nil
}

// readID returns the id in a folder's id file, and whether the folder is of the first release. The
// id is zero if only the archive can tell it.
func readID(dir string) (id events.ID, isFormat1 bool, _ error) {
	path := filepath.Join(dir, idFile)
	text, err := os.ReadFile(path)
	rest, isFormat2 := strings.CutPrefix(string(text), idPrefix)
	if err == nil {
		id, err = ulid.ParseStrict(strings.TrimSpace(rest))
	}
	switch hasArchive := exists(filepath.Join(dir, archiveFolder)); {
	case hasArchive && format1.HasJournal(dir):
		return id, false, fmt.Errorf("an earlier inturn has run in %s since it was upgraded, so it holds two histories; restore a backup into an empty folder", dir)
	case err == nil:
		return id, !isFormat2 && !hasArchive, nil
	case hasArchive:
		return events.ID{}, false, nil
	}
	return id, false, fmt.Errorf("%s is missing or damaged (%w); it should hold the log's id, which is also the second line of the file %s", path, err, checkpointFile)
}

func writeID(dir string, id events.ID) error {
	return durable.WriteFile(filepath.Join(dir, idFile), []byte(idPrefix+id.String()+"\n"))
}

// prepareFolder makes or upgrades a folder, and finishes whatever a crash cut short of that.
func prepareFolder(ctx context.Context, options Options) (events.ID, error) {
	dir := options.Dir
	if !Exists(dir) && !exists(filepath.Join(dir, "jetstream")) && !exists(filepath.Join(dir, commitsFolder)) && !format1.HasJournal(dir) {
		id := options.LogID
		if id.IsZero() {
			id = new(events.IDSource).Next(time.Now())
		}
		return id, create(dir, id)
	}
	id, isFormat1, err := readID(dir)
	if err == nil && isFormat1 {
		err = upgrade(ctx, options, id)
	}
	if err == nil {
		err = finishUpgrade(dir)
	}
	if err == nil {
		err = finishReplace(dir)
	}
	return id, err
}

func create(dir string, id events.ID) error {
	// A mounted volume may belong to someone else. What is inside is private anyway.
	for _, err := range []error{os.Chmod(dir, 0o700), durable.Sync(filepath.Join(dir, ".."))} { //nolint:gosec // It is a folder.
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if err := writeState(dir, state{stopped: true}); err != nil {
		return err
	}
	return writeID(dir, id)
}

// Replace puts segments from another node in the place of the archive of a closed store. Fill
// writes them into a folder, and may link those that it finds unchanged in the old one.
func Replace(dir string, fill func(oldFolder, newFolder string) error, closeStore func() error) error {
	current, copied := filepath.Join(dir, archiveFolder), filepath.Join(dir, copiedFolder)
	if err := finishReplace(dir); err != nil {
		return err
	}
	err := os.Mkdir(copied, 0o700)
	if err == nil {
		err = fill(current, copied)
	}
	if err == nil {
		err = errors.Join(durable.Sync(copied), closeStore())
	}
	if err == nil { // The next start takes the checkpoint from the new archive.
		err = errors.Join(os.RemoveAll(filepath.Join(dir, checkpointFile)), writeState(dir, state{stopped: true}))
	}
	if err == nil {
		err = os.Rename(current, filepath.Join(dir, replacedFolder))
	}
	return errors.Join(err, finishReplace(dir))
}

func finishReplace(dir string) error {
	current, copied := filepath.Join(dir, archiveFolder), filepath.Join(dir, copiedFolder)
	if !exists(current) && exists(copied) {
		if err := errors.Join(os.Rename(copied, current), durable.Sync(dir)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(copied), os.RemoveAll(filepath.Join(dir, replacedFolder)))
}

// repairFiles writes the id and the checkpoint anew from the archive, if their files are damaged.
func (s *Store) repairFiles() error {
	dir := s.options.Dir
	if s.LogID().IsZero() {
		return fmt.Errorf("neither %s nor the archive says which log this is; restore a backup into an empty folder", s.path(idFile))
	}
	if text, _ := os.ReadFile(s.path(idFile)); string(text) != idPrefix+s.LogID().String()+"\n" {
		s.options.Logger.Warn("the log's id was damaged, and is taken from the archive", "file", s.path(idFile))
		if err := writeID(dir, s.LogID()); err != nil {
			return err
		}
	}
	kept, err := readCheckpoint(dir)
	if err == nil {
		_, err = events.OpenCheckpoint(kept.Note, kept.Signer)
	}
	if latest := s.archive.Checkpoint(); err != nil && latest.Note != nil {
		if !s.options.Replica {
			s.options.Logger.Warn("the signed checkpoint was missing or damaged, and is taken from the archive", "file", s.path(checkpointFile))
		}
		return writeCheckpoint(dir, latest)
	}
	return nil
}

// writeCheckpoint puts a checkpoint where an auditor looks for it.
func writeCheckpoint(dir string, c archive.Checkpoint) error {
	line := []byte(c.Signer + "\n")
	if kept, err := os.ReadFile(filepath.Join(dir, signerFile)); err != nil || !bytes.Equal(kept, line) {
		if err := durable.WriteFile(filepath.Join(dir, signerFile), line); err != nil {
			return err
		}
	}
	return durable.WriteFile(filepath.Join(dir, checkpointFile), c.Note)
}

func readCheckpoint(dir string) (archive.Checkpoint, error) {
	note, err := os.ReadFile(filepath.Join(dir, checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return archive.Checkpoint{}, nil
	} else if err != nil {
		return archive.Checkpoint{}, err
	}
	line, err := os.ReadFile(filepath.Join(dir, signerFile))
	if err != nil {
		return archive.Checkpoint{}, fmt.Errorf("read the checkpoint's public key: %w", err)
	}
	return archive.Checkpoint{Note: note, Signer: strings.TrimSpace(string(line))}, nil
}

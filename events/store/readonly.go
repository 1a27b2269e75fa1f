package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
)

// ReadOnly is a data folder's log as it stood when it was opened.
type ReadOnly struct {
	events.Log
	ID         events.ID
	Checkpoint archive.Checkpoint
	Flaws      []archive.Flaw

	archive *archive.Archive
	temp    string
}

// OpenReadOnly checks every segment of the log in dir and reads them in place. It starts no server
// and changes nothing in dir, which a gateway may be using. Only a folder of the first release is
// copied, to a temporary archive.
func OpenReadOnly(ctx context.Context, dir string) (*ReadOnly, error) {
	r := new(ReadOnly)
	if err := r.open(ctx, dir); err != nil {
		return nil, errors.Join(fmt.Errorf("read the log in %s: %w", dir, err), r.Close())
	}
	return r, nil
}

func (r *ReadOnly) open(ctx context.Context, dir string) error {
	id, isFormat1, err := readID(dir)
	if err != nil {
		return err
	}
	// These come first, so that the records hold all that they speak of.
	left := readState(dir)
	if r.Checkpoint, err = readCheckpoint(dir); err != nil {
		return err
	}
	if isFormat1 {
		if r.temp, err = os.MkdirTemp("", "inturn-copy-"); err != nil {
			return err
		}
		if r.archive, err = archive.Open(ctx, archive.Options{Dir: filepath.Join(r.temp, archiveFolder), Log: id}); err != nil {
			return err
		}
		found, err := copyFormat1(ctx, dir, r.archive)
		r.Log, r.ID, r.Flaws = r.archive, id, found.Flaws
		return err
	}

	folder := filepath.Join(dir, archiveFolder)
	for _, whole := range []string{upgradedFolder, copiedFolder} { // A crash may have come just before its rename.
		if !exists(folder) && exists(filepath.Join(dir, whole)) {
			folder = filepath.Join(dir, whole)
		}
	}
	if r.archive, err = archive.Open(ctx, archive.Options{Dir: folder, Log: id, ReadOnly: true}); err != nil {
		return err
	}
	r.Log, r.ID, r.Flaws = r.archive, r.archive.LogID(), r.archive.Flaws()
	if reached := r.archive.Sequence(); left.stopped && reached < left.sequence {
		r.Flaws = append(r.Flaws, archive.Flaw{File: archiveFolder, Problem: fmt.Sprintf("it ends at commit %d, and the gateway stopped after commit %d", reached, left.sequence)})
	} else if !left.stopped && !left.sameBoot() {
		r.Flaws = append(r.Flaws, archive.Flaw{File: commitsFolder, Problem: "after a power cut it may hold later events, which the next start archives", Interrupted: true})
	}
	return nil
}

// Close deletes the temporary files.
func (r *ReadOnly) Close() (err error) {
	if r.archive != nil {
		err = r.archive.Close()
	}
	return errors.Join(err, os.RemoveAll(r.temp))
}

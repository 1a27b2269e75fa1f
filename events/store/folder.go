package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
)

// The files of a data folder.
const (
	lockFile       = "lock"
	idFile         = "log-id"
	checkpointFile = "checkpoint"
	signerFile     = "signer.pub"
	damagedFolder  = "damaged"
	shelfFolder    = "shelf"
	catalogFile    = "catalog.db" // in the shelf's folder

	// RestoredFile marks a folder that may lack the latest records. The gateway then starts paused
	// and takes every open ticket as possibly sent.
	RestoredFile = "restored"
)

// Exists reports whether dir holds a log.
func Exists(dir string) bool { return exists(filepath.Join(dir, idFile)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func fileSize(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func lockFolder(dir string) (unlock func() error, err error) {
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

func readID(dir string) (events.ID, error) {
	path := filepath.Join(dir, idFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return events.ID{}, err
	}
	id, err := ulid.ParseStrict(string(bytes.TrimSpace(text)))
	if err != nil {
		return id, fmt.Errorf("%s is damaged (%w); %s", path, err, idHint)
	}
	return id, nil
}

const idHint = "it should hold the log's id, which is also the second line of the file " + checkpointFile

// SaveCheckpoint keeps a signed checkpoint, and the public key that checks it, outside the streams.
func (s *Store) SaveCheckpoint(note []byte, signer string) error {
	dir, line := s.options.Dir, []byte(signer+"\n")
	if kept, err := os.ReadFile(filepath.Join(dir, signerFile)); err != nil || !bytes.Equal(kept, line) {
		if err := writeFile(filepath.Join(dir, signerFile), line); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(dir, checkpointFile), note)
}

// LoadCheckpoint returns what was last saved, or a nil note if nothing was.
func (s *Store) LoadCheckpoint() (note []byte, signer string, err error) {
	note, err = os.ReadFile(filepath.Join(s.options.Dir, checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	line, err := os.ReadFile(filepath.Join(s.options.Dir, signerFile))
	if err != nil {
		return nil, "", fmt.Errorf("read the checkpoint's public key: %w", err)
	}
	return note, strings.TrimSpace(string(line)), nil
}

// writeFile replaces a file in one step that outlasts a power cut.
func writeFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return SyncPaths(dir)
}

// SyncPaths flushes files or folders to disk. A new or removed name lasts only once its folder is synced.
func SyncPaths(paths ...string) error {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

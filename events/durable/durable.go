// Package durable makes changes to files outlast a power cut.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a file in one step. Only its owner may read it.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return Sync(dir)
}

// WriteAt changes part of a file in place, which takes no room on the disk, and syncs it. It makes
// the file if need be, but does not sync its folder.
func WriteAt(path string, data []byte, offset int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, int64(offset))
	return errors.Join(err, file.Sync(), file.Close())
}

// Sync flushes files or folders to disk. A new or removed name lasts only once its folder is synced.
func Sync(paths ...string) error {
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

// SyncFolders syncs a folder, the one that holds it and all below it.
func SyncFolders(root string) error {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = Sync(path)
		}
		if errors.Is(err, fs.ErrNotExist) { // Its owner has just removed it.
			return nil
		}
		return err
	})
	return errors.Join(err, Sync(filepath.Dir(root)))
}

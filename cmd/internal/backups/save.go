// Package backups writes the files that an operator keeps (exports, backups and rotated keys), and
// restores a data folder from a backup.
package backups

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

// ErrDamaged reports a log that was refused because its verdict is not sound.
var ErrDamaged = errors.New("the log is damaged")

// Save puts what write writes at path, all of it or nothing. It replaces any file but a key.
func Save(path string, write func(*os.File) error) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if _, err := auditor.ReadKeys(path); err == nil {
			return fmt.Errorf("%s holds a key, and replacing it would make its log unreadable; name another file", path)
		}
	}
	return replace(path, write)
}

// replace is atomic and durable. A file that was there keeps its owner and mode; a new one is for
// its owner only.
func replace(path string, write func(*os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name one", path)
	}
	dir := filepath.Dir(path)
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer pending.Cleanup() //nolint:errcheck // There is another error by then.
	if err := errors.Join(keepOwner(pending.File, old), write(pending.File)); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// keepOwner lets root replace a key file without taking it from the gateway's user.
func keepOwner(file *os.File, old fs.FileInfo) error {
	if old == nil || os.Geteuid() != 0 {
		return nil
	}
	owner := old.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid))
}

// Backup saves the export that write makes, if it is sound. It replaces no file but another export.
func Backup(ctx context.Context, path string, write func(io.Writer) error, options audit.Options) (verdict *audit.Verdict, err error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := auditor.Open(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%w; a backup replaces only another backup", err)
		}
		old.Close()
	}
	err = replace(path, func(file *os.File) error {
		if err := write(file); err != nil {
			return err
		}
		source, err := auditor.ReadExport(ctx, file)
		if err != nil {
			return err
		}
		if verdict, err = audit.Verify(ctx, source, options); err == nil && !verdict.Sound {
			return ErrDamaged
		}
		return err
	})
	return verdict, err
}

// RotateKey adds a root key to a key file, and returns how many it then holds.
func RotateKey(path string) (int, error) {
	keys, err := auditor.ReadKeys(path)
	if err != nil {
		return 0, err
	}
	rotated := keys.Rotated().Encode()
	return bytes.Count(rotated, []byte("\n")), replace(path, func(file *os.File) error {
		_, err := file.Write(rotated)
		return err
	})
}

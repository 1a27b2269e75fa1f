// Package boltfile guards the process against a bbolt file's damage and size. The shelf's catalog
// and the index are such files.
package boltfile

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// ErrDamaged reports a file that has to be made anew.
var ErrDamaged = errors.New("the file is damaged")

// Open opens or makes a file. It refuses one that is cut short, whose pages would lie beyond the mapping.
func Open(path string, options bolt.Options) (db *bolt.DB, _ error) {
	options.Timeout = time.Second
	err := Survive(func() (err error) {
		if db, err = bolt.Open(path, 0o600, &options); err != nil {
			return err
		}
		return db.View(func(tx *bolt.Tx) error {
			info, err := os.Stat(path)
			if err == nil && info.Size() < tx.Size() {
				return fmt.Errorf("%w: it is cut short", ErrDamaged)
			}
			return err
		})
	})
	if err != nil && db != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, err
}

// Survive turns the panics and faults with which bbolt meets a damaged file into ErrDamaged.
func Survive(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, p)
		}
	}()
	return use()
}

// Release leaves the pages that were read to the system's cache. Mapped, they count as the
// process's memory, which would grow with the file.
func Release(db *bolt.DB) {
	_ = db.View(func(tx *bolt.Tx) error { // Inside it, the mapping stays where it is.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED) //nolint:gosec // A size is not negative.
		return nil
	})
}

// Package boltfile guards the process against a bbolt file's damage and size. The shelf's catalog
// and the index are such files.
package boltfile

import (
	"errors"
	"fmt"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// ErrDamaged reports a file that has to be made anew.
var ErrDamaged = errors.New("the file is damaged")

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

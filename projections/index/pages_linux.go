package index

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// ReleasePages leaves the pages that were read to the system's cache. Mapped, they count as the
// process's memory, which would grow with the index.
func (x *Index) ReleasePages() {
	x.view(func(tx *bolt.Tx) { // bbolt does not map the file anew meanwhile
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, x.db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED) // it is only advice
	})
}

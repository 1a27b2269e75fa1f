package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncData is Sync without the file's times, which would cost a write of their own.
func syncData(f *os.File) error { return os.NewSyscallError("fdatasync", unix.Fdatasync(int(f.Fd()))) }

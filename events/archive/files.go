package archive

import (
	"os"
	"syscall"

	lru "github.com/hashicorp/golang-lru/v2"
)

// newFileCache keeps a few segments open for a gateway. An audit passes through all of them for each
// lane, so it keeps as many as the process may.
func newFileCache(readOnly bool) *lru.Cache[int, *os.File] {
	size := 16
	if limit := new(syscall.Rlimit); readOnly && syscall.Getrlimit(syscall.RLIMIT_NOFILE, limit) == nil {
		size = max(size, int(min(limit.Cur/2, 1<<16)))
	}
	files, _ := lru.NewWithEvict(size, func(_ int, file *os.File) { file.Close() }) // It refuses only a size below 1.
	return files
}

// openSegment returns a file that readers share. It may be closed at any time, and a read then fails
// with os.ErrClosed. The caller holds mu, so the file is the one that the catalog describes.
func (a *Archive) openSegment(number int) (*os.File, error) {
	if file, found := a.files.Get(number); found {
		return file, nil
	}
	// Without O_NONBLOCK, os sets and clears that flag itself, in four more system calls.
	file, err := os.OpenFile(a.path(number), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if other, found, _ := a.files.PeekOrAdd(number, file); found {
		return other, file.Close()
	}
	return file, nil
}

package kv

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// retryEvery paces Pebble, which repeats a failed flush or compaction at once.
const retryEvery = 250 * time.Millisecond

// health collects the errors of Pebble's background work. It is also Pebble's logger, whose
// Fatalf would otherwise end the process.
type health struct {
	damaged atomic.Pointer[error]
	ended   chan struct{}

	mu       sync.Mutex
	last     error
	failedAt time.Time
	failed   chan struct{} // closed by the next failure
}

func newHealth() *health { return &health{ended: make(chan struct{}), failed: make(chan struct{})} }

// isShortage reports whether an error will pass once there is room, or a file descriptor.
func isShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EMFILE || errno == syscall.ENFILE
}

func (h *health) fail(err error) {
	if !isShortage(err) {
		h.damaged.CompareAndSwap(nil, new(fmt.Errorf("%w: %w", ErrDamaged, err)))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.failed)
	h.last, h.failedAt, h.failed = err, time.Now(), make(chan struct{})
}

func (h *health) end() { close(h.ended) }

func (h *health) damage() error {
	if err := h.damaged.Load(); err != nil {
		return *err
	}
	return nil
}

// shortage returns the error of background work that is still failing.
func (h *health) shortage() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.failedAt) < 2*retryEvery {
		return h.last
	}
	return nil
}

func (h *health) lastFailure() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

func (h *health) nextFailure() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failed
}

func (h *health) Infof(string, ...any)  {}
func (h *health) Errorf(string, ...any) {}

// Fatalf means that Pebble's state in memory may not be that on disk, as after a failed write of
// its manifest. Even if a full disk was the cause, it must write no more.
func (h *health) Fatalf(format string, args ...any) {
	h.fail(fmt.Errorf("%s", fmt.Sprintf(format, args...)))
}

// pacedFS makes a new file wait after a failure, and makes none after damage.
type pacedFS struct {
	vfs.FS
	health *health
}

func (fs pacedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if fs.health.shortage() != nil {
		select {
		case <-time.After(retryEvery):
		case <-fs.health.ended:
			return nil, os.ErrClosed
		}
	}
	if err := fs.health.damage(); err != nil {
		return nil, err
	}
	return fs.FS.Create(name, category)
}

// MkdirAll keeps the folder as private as the rest of the data.
func (fs pacedFS) MkdirAll(dir string, _ os.FileMode) error { return fs.FS.MkdirAll(dir, 0o700) }

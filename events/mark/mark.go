// Package mark keeps a small file outside the data folder that says how far the log has come, so
// that a gateway can tell when an older copy of the folder has been put back.
//
// The file is text. Its first line has a fixed length and is overwritten in place, which costs one
// system call and needs no room on the disk. Each further line is a revocation.
package mark

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/inturn-gateway/inturn/events"
)

// Progress is how far a log has come.
type Progress struct {
	Event  events.ID // the highest id that was acknowledged
	Ticket uint64    // the highest number in any lane
}

// Revocation is that of a token or of a session.
type Revocation struct {
	Token   string // its SHA-256
	Session string // its id
	// Replaced says that a rotation took this secret from a token that lives on.
	Replaced bool
}

// File is an open mark. It is safe for concurrent use.
type File struct {
	path string
	lock *flock.Flock
	file *os.File

	mu              sync.Mutex
	header, written header
	found           bool // the file held a mark of this log when it was opened
	revoked         map[Revocation]bool
	unwritten       []byte // lines of revocations
	size            int64
	buffer          []byte
}

// Open opens or makes the mark of a log. It writes nothing to it yet.
//
// A mark of another log is set aside under that log's id, and taken back when that log returns. So a
// start on an empty folder, between a loss and its restore, forgets nothing.
func Open(path string, log events.ID) (*File, error) {
	f, err := load(path)
	if err != nil {
		return nil, err
	}
	if f.header.log != log {
		if f, err = f.exchange(log); err != nil {
			return nil, err
		}
	}
	f.found, f.header.log = f.found && (f.header.log == log || f.header.log.IsZero()), log
	return f, nil
}

// Prepare checks that a mark can be written, before its log is known. If the log is about to come
// from elsewhere, as to a new node of a cluster, it leaves a blank mark, which vouches for any log.
func Prepare(path string, expectLog bool) error {
	f, err := load(path)
	if err != nil {
		return err
	}
	if expectLog {
		if f, err = f.exchange(events.ID{}); err != nil {
			return err
		}
		err = f.write(true)
	}
	return errors.Join(err, f.Close())
}

func load(path string) (*File, error) {
	f := &File{path: path, lock: flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR)), revoked: map[Revocation]bool{}}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, unwritable(err)
	} else if !locked {
		return nil, fmt.Errorf("the mark %s is in use by another inturn; give each gateway its own mark_file", path)
	}
	var err error
	if f.file, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
		err = f.read()
	}
	if err != nil {
		return nil, errors.Join(unwritable(err), f.lock.Close())
	}
	return f, nil
}

func (f *File) read() error {
	text, err := io.ReadAll(io.LimitReader(f.file, maxBytes))
	if err == nil && !isMark(text) {
		err = fmt.Errorf("%s holds something else", f.path)
	}
	if err != nil {
		return errors.Join(err, f.file.Close())
	}
	if len(text) == 0 {
		syncFolder(filepath.Dir(f.path))
	}
	f.header, f.found = parseHeader(text)
	f.written, f.size = f.header, max(int64(len(text)), headerBytes)
	for _, r := range parseRevocations(text) {
		f.revoked[r] = true
	}
	return nil
}

// syncFolder does what it can for a new mark. One that a power cut takes means a restore, which is safe.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

// exchange sets the mark aside if it is of a log, and takes back that of the log named, if there is one.
func (f *File) exchange(log events.ID) (*File, error) {
	aside := func(log events.ID) string { return f.path + "." + log.String() }
	var err error
	if !f.header.log.IsZero() {
		err = os.Rename(f.path, aside(f.header.log))
	}
	if _, missing := os.Stat(aside(log)); err == nil && missing == nil {
		err = os.Rename(aside(log), f.path)
	}
	if err = errors.Join(unwritable(err), f.Close()); err != nil {
		return nil, err
	}
	return load(f.path)
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the mark: %w; set mark_file to a path outside the data folder that inturn serve can write", err)
}

// Found reports whether there was a sound mark of this log.
func (f *File) Found() bool { return f.found }

// Progress returns how far the log has come.
func (f *File) Progress() Progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.header.Progress
}

// Revocations returns all that the mark holds, in no order.
func (f *File) Revocations() (all []Revocation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for r := range f.revoked {
		all = append(all, r)
	}
	return all
}

// Advance raises the mark and adds revocations. When it returns nil they would outlast a kill, and
// the revocations a power cut too. After an error the next call writes them.
func (f *File) Advance(p Progress, revoked ...Revocation) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p.Event.Compare(f.header.Event) > 0 {
		f.header.Event = p.Event
	}
	f.header.Ticket = max(f.header.Ticket, p.Ticket)
	for _, r := range revoked {
		if !f.revoked[r] {
			f.revoked[r], f.unwritten = true, r.appendLine(f.unwritten)
		}
	}
	return f.write(false)
}

// SetRestoring records, durably, that a restore is yet to be dealt with, or has been.
func (f *File) SetRestoring(restoring bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.header.restoring = restoring
	return f.write(true)
}

func (f *File) write(durably bool) (err error) {
	if durably || f.header != f.written {
		f.buffer = f.header.appendLine(f.buffer[:0])
		if _, err = f.file.WriteAt(f.buffer, 0); err != nil {
			return unwritable(err)
		}
		f.written = f.header
	}
	if len(f.unwritten) > 0 {
		_, err = f.file.WriteAt(f.unwritten, f.size)
		if err = cmp.Or(err, f.file.Sync()); err == nil {
			f.size, f.unwritten = f.size+int64(len(f.unwritten)), nil
		}
	} else if durably {
		err = f.file.Sync()
	}
	return unwritable(err)
}

// Sync makes the mark outlast a power cut. It holds up no other method.
func (f *File) Sync() error { return unwritable(f.file.Sync()) }

// Close lets another gateway open the mark.
func (f *File) Close() error { return errors.Join(f.file.Close(), f.lock.Close()) }

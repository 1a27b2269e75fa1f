// Package treefile keeps sorted keys and values in one file, and never gives a wrong answer from a
// damaged one. It is for caches of the log, which can be rebuilt.
//
// The file is a copy-on-write B+tree in which each pointer holds the checksum of the node that it
// points at. So a read checks exactly the nodes that its answer rests on, and that proves a key's
// absence as well as its value. A flipped bit, a lost or outdated page and a cut file all give
// [ErrDamaged], and opening takes the same time at any size. Checksums on the entries of a database
// that has none on its pages would miss an outdated page, and a pointer that leads in a circle.
package treefile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	pageSize    = 4096
	cachedNodes = 512
)

// ErrDamaged reports a file that has to be emptied with Reset and filled again.
var ErrDamaged = errors.New("the file is damaged")

// File is an open tree. It is safe for concurrent use, but transactions must not be nested.
type File struct {
	file  *os.File
	cache *lru.Cache[pointer, *node]

	writing sync.Mutex
	space   space // guarded by writing

	// reading is held by each View, so that no page is used again while one may still reach it.
	reading sync.RWMutex
	root    pointer // changed under both locks
}

// Open opens or makes a file. One whose header is damaged or of another format is emptied.
func Open(path string) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	cache, _ := lru.New[pointer, *node](cachedNodes) // fails only for a size below 1
	f := &File{file: file, cache: cache}
	if f.readHeader() != nil {
		if err := f.Reset(); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Release forgets the nodes that are kept in memory.
func (f *File) Release() { f.cache.Purge() }

// Reset empties the file.
func (f *File) Reset() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.reading.Lock()
	defer f.reading.Unlock()
	f.root, f.space = pointer{}, space{end: 1}
	f.cache.Purge()
	return f.file.Truncate(0)
}

// View runs a read. After an error, what the read saw is incomplete and must be thrown away.
func (f *File) View(read func(*Tx)) error {
	f.reading.RLock()
	defer f.reading.RUnlock()
	tx := Tx{file: f, root: entry{stored: f.root}}
	read(&tx)
	return tx.err
}

// Update runs a write and syncs it. After an error the tree is as it was.
func (f *File) Update(write func(*Tx)) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	tx := Tx{file: f, root: entry{stored: f.root}, space: f.space.clone()}
	if write(&tx); tx.err != nil || tx.root.changed == nil {
		return tx.err
	}
	if err := tx.commit(); err != nil {
		return err
	}
	f.reading.Lock()
	defer f.reading.Unlock()
	f.root, f.space = tx.root.stored, tx.space
	return nil
}

// commit writes only to pages that the old tree does not use, and then the header. A crash leaves
// the old tree or the new one.
func (tx *Tx) commit() error {
	f := tx.file
	if err := tx.store(&tx.root); err != nil {
		return err
	}
	page, list := tx.space.settle()
	var err error
	if tx.space.list, err = f.write(page, list); err != nil {
		return err
	}
	if err := f.file.Sync(); err != nil {
		return err
	}
	if _, err := f.file.WriteAt(encodeHeader(tx.root.stored, &tx.space), 0); err != nil {
		return err
	}
	return f.file.Sync()
}

// store writes the changed nodes from e down.
func (tx *Tx) store(e *entry) (err error) {
	if e.changed == nil {
		return nil
	}
	for i := range e.changed.entries {
		if err := tx.store(&e.changed.entries[i]); err != nil {
			return err
		}
	}
	tx.buffer = e.changed.appendTo(tx.buffer[:0])
	e.stored, err = tx.file.write(tx.space.take(len(tx.buffer)), tx.buffer)
	return err
}

func (f *File) write(page uint32, b []byte) (pointer, error) {
	_, err := f.file.WriteAt(b, int64(page)*pageSize)
	return pointer{page, uint32(len(b)), checksum(b)}, err //nolint:gosec // A node is far below 4 GiB.
}

// read is the only way in which the bytes of a node or of the free list come from the disk.
func (f *File) read(p pointer) ([]byte, error) {
	b := make([]byte, p.size)
	switch _, err := f.file.ReadAt(b, int64(p.page)*pageSize); {
	case errors.Is(err, os.ErrClosed):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: page %d: %w", ErrDamaged, p.page, err)
	case checksum(b) != p.sum:
		return nil, fmt.Errorf("%w: page %d is not what was written there", ErrDamaged, p.page)
	}
	return b, nil
}

func (f *File) load(p pointer) (*node, error) {
	if p == (pointer{}) {
		return &node{leaf: true}, nil
	}
	if n, ok := f.cache.Get(p); ok {
		return n, nil
	}
	b, err := f.read(p)
	if err != nil {
		return nil, err
	}
	n := decodeNode(b)
	f.cache.Add(p, n)
	return n, nil
}

func (f *File) readHeader() error {
	b := make([]byte, headerSize)
	if _, err := f.file.ReadAt(b, 0); err != nil {
		return err
	}
	if f.root, f.space = decodeHeader(b); !bytes.Equal(b, encodeHeader(f.root, &f.space)) {
		return ErrDamaged
	}
	list, err := f.read(f.space.list)
	f.space.decode(list)
	return err
}

package archive

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/inturn-gateway/inturn/events/durable"
)

// keptBufferBytes bounds the memory that one large commit leaves behind.
const keptBufferBytes = 1 << 20

// openLast opens the last segment for appends, and syncs what an earlier process left unsynced.
func (a *Archive) openLast() (err error) {
	s := a.last()
	if a.file, err = os.OpenFile(a.path(s.number), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if s.size == 0 {
		if s.size, err = a.file.Write(encodeHeader(a.options.Log, a.checkpoint, s.sequence)); err != nil {
			return err
		}
	}
	a.synced.Store(s.sequence)
	return errors.Join(a.file.Sync(), durable.Sync(a.options.Dir))
}

// Append writes a commit, which readers see at once. It is not synced. After an error the archive
// is as it was.
func (a *Archive) Append(c *Commit) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	s, err := a.rotateIfDue()
	if err != nil {
		return err
	}
	data := c.AppendTo(a.buffer[:0])
	if cap(data) <= keptBufferBytes {
		a.buffer = data
	}
	if _, err := a.file.WriteAt(data, int64(s.size)); err != nil {
		return errors.Join(err, a.file.Truncate(int64(s.size)))
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	offset := 0
	for _, records := range c.Appends {
		length := headBytes + int(be.Uint32(data[offset+1:])) + checksumBytes
		s.add(s.size+offset, length, records)
		offset += length
	}
	s.size, s.sequence, s.erasures = s.size+len(data), c.Sequence, c.Erasures
	if c.Checkpoint.Note != nil {
		a.checkpoint = c.Checkpoint
	}
	return nil
}

// rotateIfDue returns the segment to append to. Where a segment ends depends on its content alone,
// so the nodes of a cluster have equal files. The caller holds writing.
func (a *Archive) rotateIfDue() (*segment, error) {
	if a.file == nil {
		return nil, ErrClosed
	}
	a.mu.RLock()
	s := a.last()
	a.mu.RUnlock()
	if s.size < a.options.SegmentBytes && len(s.erasures) == 0 {
		return s, nil
	}
	a.syncing.Lock()
	defer a.syncing.Unlock()
	if err := a.sync(a.file, s.sequence); err != nil { // So only the last segment can be cut short by a crash.
		return nil, err
	}
	header := encodeHeader(a.options.Log, a.checkpoint, s.sequence)
	next := &segment{number: s.number + 1, size: len(header), sequence: s.sequence, lanes: map[string]*run{}}
	file, err := os.OpenFile(a.path(next.number), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(header); err == nil {
		err = durable.Sync(a.options.Dir)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	a.file.Close() // It is synced.
	a.mu.Lock()
	defer a.mu.Unlock()
	a.file = file
	a.install(next)
	return next, nil
}

// Sync makes every commit that was appended outlast a power cut. Appends go on meanwhile.
func (a *Archive) Sync() error {
	a.writing.Lock()
	file, sequence := a.file, a.Sequence()
	a.syncing.Lock()
	defer a.syncing.Unlock()
	a.writing.Unlock()
	if file == nil {
		return ErrClosed
	}
	return a.sync(file, sequence)
}

// sync is called with syncing held.
func (a *Archive) sync(file *os.File, sequence uint64) (err error) {
	if sequence == a.synced.Load() {
		return nil
	}
	if a.syncFailed { // Linux then keeps the bytes for readers, but no longer means to store them.
		var data []byte
		if data, err = os.ReadFile(file.Name()); err == nil {
			_, err = file.WriteAt(data, 0)
		}
	}
	if err == nil {
		err = file.Sync()
	}
	if a.syncFailed = err != nil; err == nil {
		a.synced.Store(sequence)
	}
	return err
}

// Maintain reads back the full segments that are not yet in the catalog, carries out their erasures
// and catalogs them. It returns the lanes that have lost bodies, also with an error.
func (a *Archive) Maintain(ctx context.Context) (erased []string, _ error) {
	a.maintaining.Lock()
	defer a.maintaining.Unlock()
	a.writing.Lock()
	_, err := a.rotateIfDue()
	a.writing.Unlock()
	for err == nil && ctx.Err() == nil {
		a.mu.RLock()
		s, done := a.inMemory[0], len(a.inMemory) == 1
		a.mu.RUnlock()
		if done {
			return erased, nil
		}
		if s, err = a.recheck(s.number); err == nil && len(s.erasures) > 0 {
			erased = slices.AppendSeq(erased, maps.Keys(s.erasures))
			s, err = a.erase(ctx, s)
		}
		if err == nil {
			err = a.addToCatalog(s)
		}
	}
	return erased, errors.Join(err, ctx.Err())
}

// readSegment returns a segment's bytes, and the sequence of the commit before them.
func (a *Archive) readSegment(number int) (data []byte, after uint64, _ error) {
	a.mu.RLock()
	size, after := a.segments[number].size, a.sequenceBefore(number)
	a.mu.RUnlock()
	file, err := os.Open(a.path(number))
	if errors.Is(err, os.ErrNotExist) {
		return nil, after, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	data = make([]byte, size)
	n, err := file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], after, err
}

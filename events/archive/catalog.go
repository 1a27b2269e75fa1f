package archive

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/kv"
)

// The catalog has two kinds of entry:
//
//	's' number              → size, sequence, newest id
//	'l' lane 0 last number  → size, then offset, length and last of each frame, as differences
//
// A rewrite changes a segment's size, so an entry with another size is out of date and passed over.
const (
	catalogName    = "catalog"
	segmentPrefix  = 's'
	lanePrefix     = 'l'
	framesPerEntry = 128
	runsAhead      = 16
	keyEndBytes    = 1 + 8 + 4
)

// errCatalog marks a failed read of the catalog, which is then rebuilt.
var errCatalog = errors.New("the archive's catalog cannot be read")

// catalog is opened with the first full segment, so a small log has none.
type catalog struct {
	path string
	temp string // the folder around path, if that is temporary
	db   *kv.DB

	resets  int  // how often it was emptied
	partial bool // a rebuild has failed, and half a catalog would make lanes look shorter
}

func (c *catalog) open() (err error) {
	if c.db != nil {
		return nil
	}
	if c.path == "" {
		if c.temp, err = os.MkdirTemp("", "inturn-catalog-"); err != nil {
			return err
		}
		c.path = filepath.Join(c.temp, catalogName)
	}
	db, err := kv.Open(c.path)
	if err == nil {
		c.db = db
	}
	return err
}

func (c *catalog) close() error {
	if c.db != nil {
		c.db.Close()
	}
	return os.RemoveAll(c.temp)
}

func (c *catalog) view(read func(*kv.Tx)) error {
	if c.db == nil {
		return nil
	}
	if err := c.db.View(read); err != nil {
		return fmt.Errorf("%w: %w", errCatalog, err)
	}
	return nil
}

// segments returns those that the catalog holds, or none if it cannot say.
//
//nolint:gosec // The numbers were ints.
func (c *catalog) segments() map[int]*segment {
	if _, err := os.Stat(c.path); err != nil || c.open() != nil {
		return nil
	}
	found := map[int]*segment{}
	err := c.view(func(tx *kv.Tx) {
		for key, value := range tx.Ascend([]byte{segmentPrefix}, nil) {
			n := numbers(value)
			s := &segment{number: int(be.Uint32(key[1:])), size: int(n.next()), sequence: n.next()}
			s.newest, found[s.number] = events.ID(n), s
		}
	})
	if err != nil {
		_ = c.db.Reset() // If it fails, so does the next write.
		return nil
	}
	return found
}

func laneKey(lane string, last uint64, number int) []byte {
	key := append(append(append(make([]byte, 0, 1+len(lane)+keyEndBytes), lanePrefix), lane...), 0)
	return be.AppendUint32(be.AppendUint64(key, last), uint32(number)) //nolint:gosec // It counts files.
}

//nolint:gosec // Sizes and offsets are not negative.
func (c *catalog) put(s *segment) error {
	return c.db.Update(func(tx *kv.Tx) {
		for _, lane := range slices.Sorted(maps.Keys(s.lanes)) {
			for frames := range slices.Chunk(s.lanes[lane].frames, framesPerEntry) {
				value, before := binary.AppendUvarint(nil, uint64(s.size)), location{}
				for _, at := range frames {
					value = binary.AppendUvarint(value, uint64(at.offset-before.offset))
					value = binary.AppendUvarint(binary.AppendUvarint(value, uint64(at.length)), at.last-before.last)
					before = at
				}
				tx.Put(laneKey(lane, before.last, s.number), value)
			}
		}
		value := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(s.size)), s.sequence)
		tx.Put(be.AppendUint32([]byte{segmentPrefix}, uint32(s.number)), append(value, s.newest[:]...))
	})
}

// catalogRuns shows visit a lane's runs that reach a position, with their segments' numbers, until it
// returns false. The caller holds mu.
//
//nolint:gosec // The numbers were ints.
func (a *Archive) catalogRuns(lane string, position uint64, backward bool, visit func(number int, r run) bool) error {
	return a.catalog.view(func(tx *kv.Tx) {
		entries := tx.Ascend
		if backward {
			entries = tx.Descend
		}
		for key, value := range entries(laneKey(lane, position, 0), laneKey(lane, math.MaxUint64, math.MaxInt32)) {
			n := numbers(value)
			if s := a.segments[int(be.Uint32(key[len(key)-4:]))]; s != nil && s.lanes == nil && s.size == int(n.next()) {
				r := run{frames: make([]location, 0, len(n)/4)}
				for at := (location{}); len(n) > 0; r.frames = append(r.frames, at) {
					at = location{at.offset + int(n.next()), int(n.next()), at.last + n.next()}
				}
				if !visit(s.number, r) {
					return
				}
			}
		}
	})
}

// cursor is a reader's place in the catalog. It spares a look-up for each segment that a lane is in.
type cursor struct {
	changes int // of the archive, when runs were looked up
	runs    []segmentRun
	ended   bool // the catalog has none after runs
	used    bool
}

type segmentRun struct {
	number int // 0 if there is no such run
	run
}

// findInCatalog returns a lane's first run that reaches a position, which must not fall from one
// call to the next. The caller holds mu.
func (a *Archive) findInCatalog(c *cursor, lane string, position uint64) (segmentRun, error) {
	if c.changes != a.changes {
		*c = cursor{changes: a.changes}
	}
	for len(c.runs) > 0 && c.runs[0].last() < position {
		c.runs = c.runs[1:]
	}
	if len(c.runs) == 0 && !c.ended {
		most := runsAhead
		if !c.used && position > 1 { // Most such reads are for one ticket.
			most = 1
		}
		err := a.catalogRuns(lane, position, false, func(number int, r run) bool {
			c.runs = append(c.runs, segmentRun{number, r})
			return len(c.runs) < most
		})
		if err != nil {
			*c = cursor{}
			return segmentRun{}, err
		}
		c.ended, c.used = len(c.runs) < most, true
	}
	if len(c.runs) == 0 {
		return segmentRun{}, nil
	}
	return c.runs[0], nil
}

// catalogedLanes adds the catalog's lanes to names, a page at a time so that appends go on.
func (a *Archive) catalogedLanes(names []string) (_ []string, err error) {
	const page = 4096
	for from := []byte{lanePrefix}; from != nil && err == nil; {
		err = a.withCatalog(func() error {
			count, next := 0, []byte(nil)
			err := a.catalog.view(func(tx *kv.Tx) {
				for key := range tx.Ascend(from, []byte{lanePrefix + 1}) {
					if count++; count > page {
						next = bytes.Clone(key)
						return
					}
					if lane := key[1 : len(key)-keyEndBytes]; len(names) == 0 || names[len(names)-1] != string(lane) {
						names = append(names, string(lane))
					}
				}
			})
			if err == nil {
				from = next
			}
			return err
		})
	}
	return names, err
}

// addToCatalog takes a full segment's lanes out of memory. The caller holds maintaining.
func (a *Archive) addToCatalog(s *segment) error {
	a.mu.Lock()
	err, resets := a.catalog.open(), a.catalog.resets
	a.mu.Unlock()
	if err == nil {
		err = a.catalog.put(s)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if errors.Is(err, kv.ErrDamaged) {
		err = a.rebuildCatalog()
	}
	if err == nil && resets != a.catalog.resets {
		err = a.catalog.put(s)
	}
	if err == nil {
		s.lanes, a.cataloged, a.changes = nil, max(a.cataloged, s.number), a.changes+1
		a.inMemory = slices.DeleteFunc(a.inMemory, func(other *segment) bool { return other == s })
	}
	return err
}

// SyncCatalog makes the catalog outlast a crash. Until then a start reads the latest segments again,
// and cannot patch them.
func (a *Archive) SyncCatalog() error {
	a.maintaining.Lock()
	defer a.maintaining.Unlock()
	if a.catalog.db == nil {
		return nil
	}
	return a.catalog.db.Sync()
}

// withCatalog runs a read under mu. If that finds the catalog damaged, it is rebuilt, and the read
// runs again.
func (a *Archive) withCatalog(read func() error) error {
	a.mu.RLock()
	err, resets := ErrClosed, a.catalog.resets
	if !a.closed {
		if err = errCatalog; !a.catalog.partial {
			err = read()
		}
	}
	a.mu.RUnlock()
	if !errors.Is(err, errCatalog) {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return ErrClosed
	}
	if resets == a.catalog.resets || a.catalog.partial {
		if err := a.rebuildCatalog(); err != nil {
			return err
		}
	}
	return read()
}

// rebuildCatalog reads every cataloged segment again. The caller holds mu.
func (a *Archive) rebuildCatalog() error {
	a.options.Logger.Warn("the archive's catalog is damaged, and is being rebuilt", "segments", len(a.segments))
	a.catalog.resets, a.catalog.partial, a.changes = a.catalog.resets+1, true, a.changes+1
	a.files.Purge()
	if err := a.catalog.db.Reset(); err != nil {
		return err
	}
	for number, s := range a.segments {
		if s.lanes != nil {
			continue
		}
		data, err := os.ReadFile(a.path(number))
		if err != nil {
			return err
		}
		c, err := scan(number, data, a.sequenceBefore(number))
		if err == nil {
			a.segments[number] = &segment{number: number, size: c.size, sequence: c.sequence, newest: c.newest}
			err = a.catalog.put(c.segment)
		}
		if err != nil {
			return err
		}
	}
	a.catalog.partial = false
	return nil
}

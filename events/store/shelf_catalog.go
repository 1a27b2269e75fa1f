package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store/boltfile"
)

// The shelf's catalog is a bbolt file. bbolt checks no data, so each value ends in a checksum.
//
//	lanes   NAME 0 ^PAGE  ->  up to pageLength locations; a lane's last page sorts first
//	blocks  BLOCK         ->  the file's size, and the highest id in it
var lanesBucket, blocksBucket = []byte("lanes"), []byte("blocks")

const (
	pageLength    = 32
	locationBytes = 12
	// lanesPerWrite and readsPerRelease bound how much of the file is in memory at a time.
	lanesPerWrite, readsPerRelease = 256, 128
)

var errCatalogDamaged = fmt.Errorf("the shelf's catalog is being rebuilt: %w", boltfile.ErrDamaged)

var be = binary.BigEndian

// shelfCatalog says where the messages of each lane lie on the shelf. It has one writer at a time.
type shelfCatalog struct {
	db    *bolt.DB
	reads atomic.Uint64
}

// shelvedBlock is a block as it was when it was cataloged.
type shelvedBlock struct {
	number int
	size   int64
	lastID events.ID
}

// page is a lane's locations from the one with the index first.
type page struct {
	first     int
	locations []location
}

func openShelfCatalog(path string, synced bool) (*shelfCatalog, error) {
	db, err := boltfile.Open(path, bolt.Options{NoSync: !synced})
	return &shelfCatalog{db: db}, err
}

func (c *shelfCatalog) view(read func(*bolt.Tx) error) error {
	if c.reads.Add(1)%readsPerRelease == 0 {
		defer boltfile.Release(c.db)
	}
	return boltfile.Survive(func() error { return c.db.View(read) })
}

func (c *shelfCatalog) update(write func(*bolt.Tx) error) error {
	defer boltfile.Release(c.db)
	return boltfile.Survive(func() error { return c.db.Update(write) })
}

// create makes the buckets of a new catalog.
func (c *shelfCatalog) create() error {
	return c.update(func(tx *bolt.Tx) error {
		_, errLanes := tx.CreateBucket(lanesBucket)
		_, errBlocks := tx.CreateBucket(blocksBucket)
		return errors.Join(errLanes, errBlocks)
	})
}

// add takes in the messages of some blocks. The blocks are noted last, so after a crash the same
// are added again.
func (c *shelfCatalog) add(messages *catalog, blocks []shelvedBlock) error {
	for lanes := range slices.Chunk(slices.Sorted(maps.Keys(messages.lanes)), lanesPerWrite) {
		err := c.update(func(tx *bolt.Tx) error {
			for _, lane := range lanes {
				if err := extendLane(tx.Bucket(lanesBucket), lane, messages.locations(lane)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return c.update(func(tx *bolt.Tx) error {
		for _, b := range blocks {
			key, size := be.AppendUint32(nil, uint32(b.number)), be.AppendUint64(nil, uint64(b.size)) //nolint:gosec // Neither is negative.
			if err := put(tx.Bucket(blocksBucket), key, append(size, b.lastID[:]...)); err != nil {
				return err
			}
		}
		return nil
	})
}

// extendLane adds those of a lane's locations that lie behind the last one it has.
func extendLane(lanes *bolt.Bucket, lane string, more []location) error {
	p, err := seekPage(lanes, lane, laneKey(lane))
	if err != nil {
		return err
	}
	for n := len(p.locations); n > 0 && len(more) > 0 && !p.locations[n-1].precedes(more[0]); {
		more = more[1:]
	}
	pages := slices.Collect(slices.Chunk(append(p.locations, more...), pageLength))
	for i, locations := range slices.Backward(pages) { // bbolt is quick only with rising keys.
		var value []byte
		for _, at := range locations {
			value = be.AppendUint32(be.AppendUint32(be.AppendUint32(value, at.block), at.offset), at.length)
		}
		if err := put(lanes, pageKey(lane, p.first+i*pageLength), value); err != nil {
			return err
		}
	}
	return nil
}

// lastPage returns the end of a lane's locations, which is empty if it has none.
func (c *shelfCatalog) lastPage(lane string) (p page, _ error) {
	err := c.view(func(tx *bolt.Tx) (err error) {
		p, err = seekPage(tx.Bucket(lanesBucket), lane, laneKey(lane))
		return err
	})
	return p, err
}

// locate returns the location of a message that the lane is known to have.
func (c *shelfCatalog) locate(lane string, index int) (at location, _ error) {
	err := c.view(func(tx *bolt.Tx) error {
		p, err := seekPage(tx.Bucket(lanesBucket), lane, pageKey(lane, index))
		if err != nil || index < p.first || index >= p.first+len(p.locations) {
			return errCatalogDamaged
		}
		at = p.locations[index-p.first]
		return nil
	})
	return at, err
}

// seekPage returns a lane's first page at or after a key. It checks the entries on both sides of
// the key, so that a damaged one does not pass for a lane that is new or shorter.
func seekPage(lanes *bolt.Bucket, lane string, sought []byte) (p page, _ error) {
	cursor := lanes.Cursor()
	key, value := cursor.Seek(sought)
	before, beforeValue := cursor.Prev()
	if key != nil && (!isSound(key, value) || bytes.Compare(key, sought) < 0) ||
		before != nil && (!isSound(before, beforeValue) || bytes.Compare(before, sought) >= 0) {
		return p, errCatalogDamaged
	}
	number, ok := bytes.CutPrefix(key, laneKey(lane))
	if !ok {
		return p, nil
	}
	p.first = int(^be.Uint32(number)) * pageLength
	for b := range slices.Chunk(value[:len(value)-crc32.Size], locationBytes) {
		p.locations = append(p.locations, location{be.Uint32(b), be.Uint32(b[4:]), be.Uint32(b[8:])})
	}
	return p, nil
}

// lanes returns the name of every lane.
func (c *shelfCatalog) lanes() (names []string, _ error) {
	defer boltfile.Release(c.db)
	var lane string
	err := c.each(lanesBucket, func(key, _ []byte) {
		if name, _, _ := bytes.Cut(key, []byte{0}); string(name) != lane {
			lane = string(name)
			names = append(names, lane)
		}
	})
	return names, err
}

// blocks returns the blocks whose messages are all in the catalog, in order.
func (c *shelfCatalog) blocks() (blocks []shelvedBlock, _ error) {
	err := c.each(blocksBucket, func(key, value []byte) {
		blocks = append(blocks, shelvedBlock{int(be.Uint32(key)), int64(be.Uint64(value)), events.ID(value[8:])}) //nolint:gosec // It was a size.
	})
	return blocks, err
}

func (c *shelfCatalog) each(bucket []byte, visit func(key, value []byte)) error {
	return c.view(func(tx *bolt.Tx) error {
		return tx.Bucket(bucket).ForEach(func(key, value []byte) error {
			if !isSound(key, value) {
				return errCatalogDamaged
			}
			visit(key, value)
			return nil
		})
	})
}

func laneKey(lane string) []byte { return append([]byte(lane), 0) }

func pageKey(lane string, index int) []byte {
	return be.AppendUint32(laneKey(lane), ^uint32(index/pageLength)) //nolint:gosec // No lane has 2^37 messages.
}

func put(bucket *bolt.Bucket, key, value []byte) error {
	return bucket.Put(key, be.AppendUint32(value, entryChecksum(key, value)))
}

func isSound(key, value []byte) bool {
	end := len(value) - crc32.Size
	return end >= 0 && be.Uint32(value[end:]) == entryChecksum(key, value[:end])
}

func entryChecksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

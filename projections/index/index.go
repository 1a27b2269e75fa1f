// Package index answers what spans lanes: which lanes are active, where a ticket's events lie, whose
// key is whose, Sessions and Activity. With it, memory and start-up time follow open work and not
// history.
//
// The index is a cache of the log and can be deleted. It holds positions and stand-ins, never a
// body. It trails the log by what has been added and not yet written.
package index

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store/boltfile"
)

// layout changes whenever the buckets do. An index of another layout is rebuilt.
const layout = "3"

var (
	metaBucket     = []byte("meta")
	lanesBucket    = []byte("lanes")    // lane → laneRow
	activeBucket   = []byte("active")   // lane, if it has open tickets or grants or is paused
	damageBucket   = []byte("damage")   // lane → Damage
	gapsBucket     = []byte("gaps")     // lane, last sound position → position of the recovery
	ticketsBucket  = []byte("tickets")  // lane, ticket → state, positions
	openBucket     = []byte("open")     // lane, ticket
	statesBucket   = []byte("states")   // agent, state, id of the acceptance → ref
	keysBucket     = []byte("keys")     // stand-in of agent and key → ref
	sessionsBucket = []byte("sessions") // session → sessionRow
	startsBucket   = []byte("starts")   // id of a session's first event → session
	settingsBucket = []byte("settings") // position in the control lane
	listsBucket    = []byte("lists")    // list, id of the last entry → entries

	buckets = [][]byte{
		metaBucket, lanesBucket, activeBucket, damageBucket, gapsBucket, ticketsBucket, openBucket,
		statesBucket, keysBucket, sessionsBucket, startsBucket, settingsBucket, listsBucket,
	}

	identityKey   = []byte("identity")
	throughKey    = []byte("through")
	checkpointKey = []byte("checkpoint")
)

// Index is the index of one log. It is safe for concurrent use.
type Index struct {
	// OnDamage, if set before use, hears of records that turn out to be unreadable.
	OnDamage func(*events.DamageError)

	db    *bolt.DB
	log   events.Log
	logID events.ID
	key   *events.ReadingKey

	writing sync.Mutex

	mu      sync.Mutex
	pending *batch
	cut     []*batch // oldest first
}

// Open opens or makes the index at path. One that is damaged or belongs to another log is replaced.
// Without a key it indexes headers only.
func Open(path string, log events.Log, logID events.ID, key *events.ReadingKey) (*Index, error) {
	x := &Index{log: log, logID: logID, key: key, pending: newBatch()}
	if x.open(path) == nil {
		return x, nil
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("replace the index: %w", err)
	}
	if err := x.open(path); err != nil {
		return nil, fmt.Errorf("open the index: %w", err)
	}
	return x, nil
}

func (x *Index) open(path string) (err error) {
	if x.db, err = boltfile.Open(path, bolt.Options{FreelistType: bolt.FreelistMapType, InitialMmapSize: 64 << 20}); err != nil {
		return err
	}
	x.db.AllocSize = 256 << 10 // or a new gateway's index would take 16 MB
	err = boltfile.Survive(func() error {
		if !bytes.Equal(x.get(metaBucket, identityKey), x.identity()) {
			return x.reset()
		}
		return nil
	})
	if err != nil && !errors.Is(err, boltfile.ErrDamaged) { // after a panic it may hold its own locks
		return errors.Join(err, x.db.Close())
	}
	return err
}

func (x *Index) identity() []byte {
	return fmt.Appendf(nil, "%s %s %t", layout, x.logID, x.key != nil)
}

// reset empties the index.
func (x *Index) reset() error {
	x.pending, x.cut = newBatch(), nil
	return x.db.Update(func(tx *bolt.Tx) error {
		for _, name := range buckets {
			if tx.Bucket(name) != nil {
				if err := tx.DeleteBucket(name); err != nil {
					return err
				}
			}
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(identityKey, x.identity())
	})
}

// Close closes the index. What was not written is caught up from the log next time.
func (x *Index) Close() error { return x.db.Close() }

// Release gives back the memory that reads have taken.
func (x *Index) Release() { boltfile.Release(x.db) }

// Through returns the id up to which every event is written in the index.
func (x *Index) Through() events.ID { return x.metaID(throughKey) }

// LastCheckpoint returns the id of the last checkpoint event that is written in the index.
func (x *Index) LastCheckpoint() events.ID { return x.metaID(checkpointKey) }

func (x *Index) metaID(key []byte) (id events.ID) {
	copy(id[:], x.get(metaBucket, key))
	return id
}

// view runs a read. A closed index reads as empty; its gateway refuses all calls by then.
func (x *Index) view(read func(*bolt.Tx)) {
	_ = x.db.View(func(tx *bolt.Tx) error {
		if tx.Bucket(metaBucket) != nil {
			read(tx)
		}
		return nil
	})
}

func (x *Index) get(bucket, key []byte) (value []byte) {
	x.view(func(tx *bolt.Tx) { value = bytes.Clone(tx.Bucket(bucket).Get(key)) })
	return value
}

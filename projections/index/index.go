// Package index answers what spans lanes: which lanes are active, where a ticket's events lie, whose
// key is whose, Sessions and Activity. With it, memory and start-up time follow open work and not
// history.
//
// The index is a cache of the log and can be deleted. It holds positions and pseudonyms, never a
// body. It trails the log by what has been added and not yet written.
package index

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/kv"
)

// layout changes whenever the buckets do. An index of another layout is rebuilt.
const layout = "6"

// bucket is the first byte of the keys of one kind.
type bucket byte

const (
	metaBucket     bucket = iota
	lanesBucket           // lane → laneRow
	activeBucket          // lane, if it has open tickets or grants or is paused → its backlog, if it has one
	damageBucket          // lane → Damage
	gapsBucket            // lane, last sound position → position of the recovery
	ticketsBucket         // lane, ticket → state, positions
	openBucket            // lane, ticket
	statesBucket          // agent, state, id of the acceptance → ref
	keysBucket            // pseudonym of agent and key → ref
	sessionsBucket        // session → sessionRow
	startsBucket          // id of a session's first event → session
	settingsBucket        // position in the control lane
	listsBucket           // list, id of the last entry → entries
	erasuresBucket        // lane, position of an erased event → its positions, until the store has removed those bodies
	chargesBucket         // pseudonym of an account, time, id of the acceptance → amount
)

var (
	identityKey   = []byte("identity")
	throughKey    = []byte("through")
	highestKey    = []byte("highest ticket")
	checkpointKey = []byte("checkpoint")
)

// Index is the index of one log. It is safe for concurrent use.
type Index struct {
	// OnDamage, if set before use, hears of records that turn out to be unreadable.
	OnDamage func(*events.DamageError)
	// OnRebuild, if set before use, hears why the index is about to be rebuilt.
	OnRebuild func(cause error)

	source
	through atomic.Pointer[events.ID] // also in memory, since a rebuild has to come as far
	repair  repair

	searches *semaphore.Weighted // leaves half the cores to the lanes, however many people search

	writing sync.Mutex

	mu      sync.Mutex
	pending *batch
	cut     []*batch // oldest first
}

// source is what an index is made from, and where it is kept.
type source struct {
	// Context, if set before use, breaks off a rebuild when it ends.
	Context context.Context

	db    *kv.DB
	log   events.Log
	logID events.ID
	key   *events.ReadingKey

	hasGaps *atomic.Bool // Most logs have never had a recovery, which spares every read a look-up.
}

// Open opens or makes the index in a folder. One that belongs to another log is emptied. Whenever
// it proves damaged it is rebuilt. Without a key it indexes headers only.
func Open(dir string, log events.Log, logID events.ID, key *events.ReadingKey) (*Index, error) {
	db, err := kv.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("open the index: %w", err)
	}
	x := &Index{source: source{context.Background(), db, log, logID, key, new(atomic.Bool)}, pending: newBatch(), searches: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2)))}
	var identity []byte
	var through events.ID
	err = db.View(func(tx *kv.Tx) {
		identity = reader{tx}.get(metaBucket, identityKey)
		copy(through[:], reader{tx}.get(metaBucket, throughKey))
		gap, _ := tx.First(gapsBucket.key(nil), (gapsBucket + 1).key(nil))
		x.hasGaps.Store(gap != nil)
	})
	if x.through.Store(&through); err != nil || identity != nil && !bytes.Equal(identity, x.identity()) {
		if err := x.reset(); err != nil {
			db.Close()
			return nil, fmt.Errorf("empty the index: %w", err)
		}
	}
	return x, nil
}

func (x *Index) identity() []byte {
	return fmt.Appendf(nil, "%s %s %t", layout, x.logID, x.key != nil)
}

// reset empties the index.
func (x *Index) reset() error {
	x.pending, x.cut = newBatch(), nil
	x.through.Store(new(events.ID))
	return x.db.Reset()
}

// Close closes the index. What was not written is caught up from the log next time.
func (x *Index) Close() { x.db.Close() }

// Through returns the id up to which every event is written in the index.
func (x *Index) Through() events.ID { return *x.through.Load() }

// LastCheckpoint returns the id of the last checkpoint event that is written in the index.
func (x *Index) LastCheckpoint() (id events.ID) {
	copy(id[:], x.get(metaBucket, checkpointKey))
	return id
}

// HighestTicket returns the highest number that any lane has used or passed over.
func (x *Index) HighestTicket() uint64 {
	highest, _ := binary.Uvarint(x.get(metaBucket, highestKey))
	return highest
}

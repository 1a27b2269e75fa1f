// Package kv keeps sorted keys and values in a folder, for caches of the log, which can be rebuilt.
//
// It is Pebble, set up for that job. Every block has a checksum, so a damaged folder gives
// [ErrDamaged] and never a wrong value or a wrong absence. Nothing ends the process or blocks on a
// full disk. There is no write-ahead log: after a crash the folder is as some earlier Update left
// it, so a cache must record in the same Update how far it has come.
package kv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// syncEvery bounds the work that a crash loses when little is written.
	syncEvery = time.Minute
	// cacheBytes is shared by the blocks that were read and the writes that are not yet in a file.
	cacheBytes = 12 << 20
	// restAfter is how long a folder goes unused before its cache is emptied.
	restAfter = 5 * time.Second
)

// ErrDamaged reports a folder that has to be emptied with Reset and filled again.
var ErrDamaged = errors.New("its files are damaged")

// DB is an open folder. It is safe for concurrent use, but transactions must not be nested.
type DB struct {
	dir string

	writing sync.Mutex
	synced  time.Time // guarded by writing

	mu     sync.RWMutex // held for reading by each transaction
	pebble *pebble.DB   // nil once closed, or after a Reset that failed
	health *health
	cache  *pebble.Cache // pebble's

	rest *time.Timer // empties the cache
}

// Open opens or makes a folder. One that does not open for damage is emptied.
func Open(dir string) (*DB, error) {
	db := &DB{dir: dir, synced: time.Now()}
	db.rest = time.AfterFunc(restAfter, db.emptyCache)
	db.rest.Stop() // until the first use
	err := db.open()
	if err != nil && !isShortage(err) {
		err = db.Reset()
	}
	return db, err
}

func (db *DB) open() (err error) {
	db.health = newHealth()
	// Pebble would wait for ever if it could not write its manifest.
	probe := filepath.Join(db.dir, "probe")
	if err := errors.Join(os.WriteFile(probe, make([]byte, 32<<10), 0o600), os.RemoveAll(probe)); isShortage(err) {
		return err
	}
	db.cache = pebble.NewCache(cacheBytes)
	defer db.cache.Unref()
	if db.pebble, err = pebble.Open(db.dir, options(db.health, db.cache)); err != nil {
		return err
	}
	return db.checkSequence()
}

// checkSequence finds a manifest that was cut just behind its list of tables. Pebble takes that for
// a torn write and counts from the start again, so that old values would hide new ones.
func (db *DB) checkSequence() error {
	snapshot := db.pebble.NewSnapshot()
	defer snapshot.Close()
	next := db.pebble.Metrics().Snapshots.EarliestSeqNum
	levels, err := db.pebble.SSTables()
	for _, table := range slices.Concat(levels...) {
		if table.LargestSeqNum >= next {
			return ErrDamaged
		}
	}
	return err
}

// Reset empties the folder.
func (db *DB) Reset() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.close()
	if err := os.RemoveAll(db.dir); err != nil {
		return err
	}
	return db.open()
}

// Close writes what it can and closes the folder. What a full disk does not take is lost, as in a crash.
func (db *DB) Close() {
	_ = db.Sync()
	db.mu.Lock()
	defer db.mu.Unlock()
	db.rest.Stop()
	db.close()
}

func (db *DB) close() {
	if db.pebble != nil {
		db.health.end()
		_ = db.pebble.Close() // it has nothing left to write that the next Open needs
		db.pebble = nil
	}
}

// emptyCache keeps the memory of an idle process from following the size of the folder. The kernel
// still caches the files.
func (db *DB) emptyCache() {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.pebble != nil {
		db.cache.Reserve(cacheBytes)() // The blocks make way for a reservation, which is given back at once.
	}
}

// View runs a read on one state of the folder. After an error, what it saw must be thrown away.
func (db *DB) View(read func(*Tx)) error {
	return db.use(func() error {
		snapshot := db.pebble.NewSnapshot()
		tx := Tx{reader: snapshot}
		return errors.Join(tx.run(read), snapshot.Close())
	})
}

// Update runs a write, all of it or none. Its reads see the state before it.
func (db *DB) Update(write func(*Tx)) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.use(func() error {
		if err := db.health.shortage(); err != nil { // or writes would pile up in memory
			return err
		}
		tx := Tx{reader: db.pebble, batch: db.pebble.NewBatch()}
		defer tx.batch.Close()
		if err := tx.run(write); err != nil {
			return err
		}
		if time.Since(db.synced) > syncEvery {
			db.synced = time.Now()
			defer db.pebble.AsyncFlush() // It fails only in a read-only database.
		}
		return tx.batch.Commit(pebble.NoSync)
	})
}

// Sync returns once every Update so far would outlast a crash.
func (db *DB) Sync() error {
	return db.use(func() error {
		failed := db.health.nextFailure()
		flushed, err := db.pebble.AsyncFlush()
		if err != nil {
			return err
		}
		select {
		case <-flushed:
			return nil
		case <-failed:
			return fmt.Errorf("write %s: %w", db.dir, db.health.lastFailure())
		}
	})
}

func (db *DB) use(access func() error) error {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.pebble == nil {
		return os.ErrClosed
	}
	if err := db.health.damage(); err != nil {
		return err
	}
	defer db.rest.Reset(restAfter)
	err := access()
	if damage := db.health.damage(); damage != nil {
		return damage
	}
	return err
}

package kv

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// Tx is a transaction. It keeps its first error, which View or Update returns.
type Tx struct {
	reader pebble.Reader
	batch  *pebble.Batch    // nil in a View
	seeker *pebble.Iterator // of First and Last, once one is called
	rising bool             // the later of those calls was a First
	err    error
}

// run calls use, and returns the transaction's error.
func (tx *Tx) run(use func(*Tx)) error {
	if use(tx); tx.seeker != nil {
		tx.failRead(tx.seeker.Close())
	}
	return tx.err
}

// Fail ends the transaction with err, unless that is nil.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// failRead takes any error for damage, since a read that failed must never pass for an absence.
func (tx *Tx) failRead(err error) {
	if err != nil {
		tx.Fail(fmt.Errorf("%w: %w", ErrDamaged, err))
	}
}

// Put sets a key's value.
func (tx *Tx) Put(key, value []byte) { tx.Fail(tx.batch.Set(key, value, nil)) }

// Delete removes a key.
func (tx *Tx) Delete(key []byte) { tx.Fail(tx.batch.Delete(key, nil)) }

// DeleteOnce removes a key that was put just once since it was last absent. Unlike Delete, it soon leaves
// no trace for scans to pass. A key that was put more often may come back.
func (tx *Tx) DeleteOnce(key []byte) { tx.Fail(tx.batch.SingleDelete(key, nil)) }

// Get returns a key's value, or nil.
func (tx *Tx) Get(key []byte) []byte {
	if tx.err != nil { // Each read of a damaged block is slow, as Pebble looks for the flipped bit.
		return nil
	}
	value, closer, err := tx.reader.Get(key)
	if err != nil {
		if !errors.Is(err, pebble.ErrNotFound) {
			tx.failRead(err)
		}
		return nil
	}
	defer closer.Close()
	return bytes.Clone(value)
}

// First returns the lowest key from one up to, and without, another, and its value; or nil. Both last
// only until the next First or Last. Those share an iterator, so they are quick for keys that lie close together.
func (tx *Tx) First(from, below []byte) (key, value []byte) {
	if !tx.canSeek() {
		return nil, nil
	}
	// A seek visits every level of the tree, so first see whether the next key will do.
	if tx.rising && tx.seeker.Valid() && bytes.Compare(tx.seeker.Key(), from) < 0 &&
		tx.seeker.NextWithLimit(below) == pebble.IterValid && bytes.Compare(tx.seeker.Key(), from) >= 0 {
		return tx.sought(pebble.IterValid, from, below)
	}
	tx.failRead(tx.seeker.Error()) // The seek would forget it.
	tx.rising = true
	return tx.sought(tx.seeker.SeekGEWithLimit(from, below), from, below)
}

// Last is First for the highest such key.
func (tx *Tx) Last(from, below []byte) (key, value []byte) {
	if !tx.canSeek() {
		return nil, nil
	}
	tx.rising = false
	return tx.sought(tx.seeker.SeekLTWithLimit(below, from), from, below)
}

func (tx *Tx) canSeek() bool {
	if tx.seeker == nil {
		var err error
		tx.seeker, err = tx.reader.NewIter(nil)
		tx.failRead(err)
	}
	return tx.err == nil
}

// sought checks the bounds again, since a seek may go past its limit.
func (tx *Tx) sought(state pebble.IterValidityState, from, below []byte) (key, value []byte) {
	if tx.failRead(tx.seeker.Error()); state != pebble.IterValid {
		return nil, nil
	}
	if key = tx.seeker.Key(); bytes.Compare(key, from) < 0 || bytes.Compare(key, below) >= 0 {
		return nil, nil
	}
	value, err := tx.seeker.ValueAndErr()
	tx.failRead(err)
	return key, value
}

// Ascend yields the keys from one up to, and without, another, with their values. Both slices
// last only until the next step. A nil bound is no bound.
func (tx *Tx) Ascend(from, below []byte) iter.Seq2[[]byte, []byte] {
	return tx.scan(from, below, (*pebble.Iterator).First, (*pebble.Iterator).Next)
}

// Descend is Ascend backwards.
func (tx *Tx) Descend(from, below []byte) iter.Seq2[[]byte, []byte] {
	return tx.scan(from, below, (*pebble.Iterator).Last, (*pebble.Iterator).Prev)
}

func (tx *Tx) scan(from, below []byte, start, step func(*pebble.Iterator) bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		it, err := tx.reader.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: below})
		if tx.failRead(err); err != nil {
			return
		}
		defer func() { tx.failRead(it.Close()) }()
		for valid := start(it); valid; valid = step(it) {
			value, err := it.ValueAndErr()
			if tx.failRead(err); err != nil || !yield(it.Key(), value) {
				return
			}
		}
	}
}

// PrefixEnd returns the lowest key above all that start with a prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	for i, p := range slices.Backward(prefix) {
		if p != 0xff {
			return append(bytes.Clone(prefix[:i]), p+1)
		}
	}
	return nil
}

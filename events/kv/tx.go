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
	batch  *pebble.Batch // nil in a View
	err    error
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

// Get returns a key's value, or nil.
func (tx *Tx) Get(key []byte) []byte {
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

// GetMany lends read a Get that is much quicker for keys that come in order. A value lasts only
// until the next call.
func (tx *Tx) GetMany(read func(get func(key []byte) []byte)) {
	it, err := tx.reader.NewIter(nil)
	if tx.failRead(err); err != nil {
		return
	}
	defer func() { tx.failRead(it.Close()) }()
	read(func(key []byte) []byte {
		if !it.SeekGE(key) || !bytes.Equal(it.Key(), key) {
			tx.failRead(it.Error()) // The next seek would forget it.
			return nil
		}
		value, err := it.ValueAndErr()
		tx.failRead(err)
		return value
	})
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

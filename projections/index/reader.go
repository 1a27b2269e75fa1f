package index

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/kv"
)

// view runs a read, and runs it again if the index had to be rebuilt. An index that is closed, or
// whose rebuild was broken off, reads as empty; its gateway refuses all calls by then.
func view[T any](x *Index, read func(reader) T) (found T) {
	err := x.use(func() error {
		return x.db.View(func(tx *kv.Tx) { found = read(reader{tx}) })
	})
	if err != nil {
		return *new(T)
	}
	return found
}

func (x *Index) get(b bucket, key []byte) []byte {
	return view(x, func(tx reader) []byte { return tx.get(b, key) })
}

// numbers returns the numbers that follow a prefix in a bucket's keys.
func (x *Index) numbers(b bucket, prefix []byte) []uint64 {
	return view(x, func(tx reader) (found []uint64) {
		for k := range tx.within(b, prefix, nil) {
			found = append(found, binary.BigEndian.Uint64(k))
		}
		return found
	})
}

// names returns the keys of buckets, in order and each once.
func (x *Index) names(buckets ...bucket) []string {
	return view(x, func(tx reader) (found []string) {
		for _, b := range buckets {
			for k := range tx.within(b, nil, nil) {
				found = append(found, string(k))
			}
		}
		slices.Sort(found)
		return slices.Compact(found)
	})
}

// reader sees the database's keys as buckets.
type reader struct{ tx *kv.Tx }

func (b bucket) key(rest []byte) []byte { return slices.Concat([]byte{byte(b)}, rest) }

func (r reader) get(b bucket, key []byte) []byte { return r.tx.Get(b.key(key)) }

// getNear is get for a key that lies close behind the last one. The value lasts only until the next seek.
func (r reader) getNear(b bucket, key []byte) []byte {
	above := slices.Concat([]byte{byte(b)}, key, []byte{0})
	_, value := r.tx.First(above[:len(above)-1], above)
	return value
}

// within yields what follows the prefix in each key that has it, and the value. It starts where
// that rest is from or higher.
func (r reader) within(b bucket, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	prefix = b.key(prefix)
	return withoutPrefix(r.tx.Ascend(slices.Concat(prefix, from), kv.PrefixEnd(prefix)), prefix)
}

// newestBefore is within backwards, for keys that end in an id. Given zero, it starts at the end.
func (r reader) newestBefore(b bucket, prefix []byte, before events.ID) iter.Seq2[events.ID, []byte] {
	return func(yield func(events.ID, []byte) bool) {
		start, bound := b.key(prefix), cmp.Or(before, lastID)
		for k, v := range r.tx.Descend(start, slices.Concat(start, bound[:])) {
			if !yield(events.ID(k[len(start):]), v) {
				return
			}
		}
	}
}

func withoutPrefix(pairs iter.Seq2[[]byte, []byte], prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		for k, v := range pairs {
			if !yield(k[len(prefix):], v) {
				return
			}
		}
	}
}

// first returns the first n items, or all if there are fewer.
func first[T any](items iter.Seq[T], n int) (found []T) {
	for item := range items {
		if found = append(found, item); len(found) == n {
			break
		}
	}
	return found
}

package treefile

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
)

// node is a leaf or a branch. One that came from the disk is shared, and never changed.
type node struct {
	leaf    bool
	entries []entry
}

// entry is a key with its value or, in a branch, with the node that holds the keys from it up to
// the next entry's. A branch's first entry also stands for all lower keys.
type entry struct {
	key, value []byte
	stored     pointer
	changed    *node // the transaction's own copy, if it has made one
}

// Tx is a transaction. It keeps its first error, and then reads as empty, so that callers check
// once. The keys and values that it takes and gives must not be changed.
type Tx struct {
	file *File
	root entry
	err  error

	space  space
	buffer []byte
}

// find returns where a key is or belongs in a leaf, and in a branch the entry that leads to it.
func (n *node) find(key []byte) (at int, found bool) {
	byKey := func(e entry, key []byte) int { return bytes.Compare(e.key, key) }
	if n.leaf {
		return slices.BinarySearchFunc(n.entries, key, byKey)
	}
	if at, found = slices.BinarySearchFunc(n.entries[1:], key, byKey); found {
		at++
	}
	return at, true
}

// child returns the node that an entry leads to.
func (tx *Tx) child(e *entry) *node {
	n := e.changed
	if n == nil && tx.err == nil {
		n, tx.err = tx.file.load(e.stored)
	}
	if tx.err != nil {
		return &node{leaf: true}
	}
	return n
}

// edit is child for a node that is about to change.
func (tx *Tx) edit(e *entry) *node {
	if e.changed == nil {
		n := tx.child(e)
		e.changed = &node{n.leaf, slices.Clone(n.entries)}
		tx.space.release(e.stored)
	}
	return e.changed
}

// Fail makes the transaction fail, unless err is nil.
func (tx *Tx) Fail(err error) { tx.err = cmp.Or(tx.err, err) }

// Get returns a key's value, or nil.
func (tx *Tx) Get(key []byte) []byte {
	for n := tx.child(&tx.root); ; {
		at, found := n.find(key)
		switch {
		case !found:
			return nil
		case n.leaf:
			return n.entries[at].value
		}
		n = tx.child(&n.entries[at])
	}
}

// Ascend yields the keys from a key on, with their values. Nothing may be written meanwhile.
func (tx *Tx) Ascend(from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) { tx.walk(&tx.root, from, 1, yield) }
}

// Descend is like Ascend for the keys below a key, from the highest down.
func (tx *Tx) Descend(below []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) { tx.walk(&tx.root, below, -1, yield) }
}

func (tx *Tx) walk(parent *entry, bound []byte, step int, yield func([]byte, []byte) bool) (more bool) {
	n := tx.child(parent)
	at, _ := n.find(bound)
	if n.leaf && step < 0 {
		at--
	}
	for more = tx.err == nil; more && 0 <= at && at < len(n.entries); at += step {
		if e := &n.entries[at]; n.leaf {
			more = yield(e.key, e.value)
		} else {
			more = tx.walk(e, bound, step, yield)
		}
	}
	return more
}

// Put sets a key's value, which must not be empty.
func (tx *Tx) Put(key, value []byte) {
	if right := tx.put(&tx.root, entry{key: key, value: value}); right != nil {
		tx.root = entry{changed: &node{entries: []entry{tx.root, *right}}}
	}
}

// put returns the entry for a new node if that of parent had to be split.
func (tx *Tx) put(parent *entry, e entry) (right *entry) {
	n := tx.edit(parent)
	at, found := n.find(e.key)
	switch {
	case !found:
		n.entries = slices.Insert(n.entries, at, e)
	case n.leaf:
		n.entries[at] = e
	default:
		if right = tx.put(&n.entries[at], e); right == nil {
			return nil
		}
		at++
		n.entries = slices.Insert(n.entries, at, *right)
	}
	return n.split(at)
}

// split cuts a node that has outgrown a page. Most keys are added in rising order, so the cut is
// not before the newest entry: a node that was left half empty would stay so.
func (n *node) split(newest int) (right *entry) {
	overhead := 4 // two lengths
	if !n.leaf {
		overhead = 2 + pointerSize
	}
	size, half := 1, 0
	for i := range n.entries {
		if size += len(n.entries[i].key) + len(n.entries[i].value) + overhead; size <= pageSize/2 {
			half = i + 1
		}
	}
	if size <= pageSize || len(n.entries) < 3 {
		return nil
	}
	at := min(max(half, newest, 2), len(n.entries)-1)
	rest := &node{n.leaf, slices.Clone(n.entries[at:])}
	n.entries = n.entries[:at]
	return &entry{key: rest.entries[0].key, changed: rest}
}

// Delete takes a key away, if it is there.
func (tx *Tx) Delete(key []byte) {
	if tx.Get(key) != nil {
		tx.remove(&tx.root, key)
	}
}

// remove drops the nodes that become empty, and joins none.
func (tx *Tx) remove(parent *entry, key []byte) (empty bool) {
	n := tx.edit(parent)
	if at, found := n.find(key); found && (n.leaf || tx.remove(&n.entries[at], key)) {
		n.entries = slices.Delete(n.entries, at, at+1)
	}
	empty = len(n.entries) == 0
	n.leaf = n.leaf || empty // for the root, which stays
	return empty
}

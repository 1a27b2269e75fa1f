package index

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/kv"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Write stores all that has been cut. If it fails, the next Write tries again.
func (x *Index) Write() error {
	x.writing.Lock()
	defer x.writing.Unlock()
	x.mu.Lock()
	cut := x.cut
	x.mu.Unlock()
	for _, b := range cut {
		if err := x.update(func(w *writer) { w.batch(b) }); err != nil {
			return fmt.Errorf("write the index: %w", err)
		}
		x.mu.Lock()
		x.cut = slices.Clone(x.cut[1:])
		x.mu.Unlock()
	}
	return nil
}

// writer is a transaction that keeps its first error, so that callers check once. Its reads do not
// see its writes.
type writer struct {
	reader
	through events.ID
	key     *events.ReadingKey
}

// update runs a write, and runs it again if the index had to be rebuilt.
func (x *Index) update(write func(*writer)) error {
	return x.use(func() error {
		w := writer{key: x.key, through: x.Through()}
		err := x.db.Update(func(tx *kv.Tx) {
			w.tx = tx
			write(&w)
			w.put(metaBucket, identityKey, x.identity())
			w.put(metaBucket, throughKey, w.through[:])
		})
		if err == nil {
			x.through.Store(new(w.through))
		}
		return err
	})
}

func (w *writer) put(b bucket, key, value []byte) { w.tx.Put(b.key(key), value) }

func (w *writer) putRow(b bucket, key string, row any) {
	value, err := json.Marshal(row)
	w.tx.Fail(err)
	w.put(b, []byte(key), value)
}

// setMember makes a key present or absent in a bucket that is a set.
func (w *writer) setMember(b bucket, key []byte, present bool) {
	if present {
		w.put(b, key, []byte{1})
	} else {
		w.tx.Delete(b.key(key))
	}
}

// batch writes keys in order, which is the cheapest.
func (w *writer) batch(b *batch) {
	for _, g := range b.gaps {
		w.recovery(g)
	}
	for _, name := range slices.Sorted(maps.Keys(b.rows)) {
		row := b.rows[name]
		w.putRow(lanesBucket, name, &row)
		if backlog := b.active[name]; backlog != nil {
			w.put(activeBucket, []byte(name), backlog)
		} else {
			w.tx.Delete(activeBucket.key([]byte(name)))
		}
	}
	w.tickets(b.tickets)
	for _, pseudonym := range slices.SortedFunc(maps.Keys(b.keys), comparePseudonyms) {
		w.put(keysBucket, pseudonym[:], []byte(b.keys[pseudonym].String()))
	}
	for key, amount := range b.charges {
		w.put(chargesBucket, []byte(key), []byte(amount))
	}
	for key, positions := range b.erasures {
		w.put(erasuresBucket, []byte(key), positions)
	}
	if highest, _ := binary.Uvarint(w.get(metaBucket, highestKey)); b.highest > highest {
		w.put(metaBucket, highestKey, binary.AppendUvarint(nil, b.highest))
	}
	slices.SortFunc(b.entries, func(a, b added) int { return a.id.Compare(b.id) })
	slices.SortFunc(b.closed, func(a, b entry) int { return a.id.Compare(b.id) })
	w.control(b.entries)
	w.lists(b.entries, b.closed)
	w.sessions(b.entries)
	w.through = b.entries[len(b.entries)-1].id
}

// recovery forgets which tickets were open; the recovered event names those that still are.
func (w *writer) recovery(g gap) {
	w.put(gapsBucket, numbered(g.lane, g.after), binary.BigEndian.AppendUint64(nil, g.until))
	w.setMember(damageBucket, []byte(g.lane), false)
	var open []uint64
	for k := range w.within(openBucket, lanePrefix(g.lane), nil) {
		open = append(open, binary.BigEndian.Uint64(k))
	}
	for _, ticket := range open {
		w.setMember(openBucket, numbered(g.lane, ticket), false)
	}
}

func (w *writer) control(entries []added) {
	for i := range entries {
		switch e := &entries[i]; {
		case e.kind == events.Checkpointed:
			w.put(metaBucket, checkpointKey, e.id[:])
		case e.lane == events.ControlLane && projections.IsSetting(e.kind):
			w.setMember(settingsBucket, binary.BigEndian.AppendUint64(nil, e.number), true)
		}
	}
}

func compareRefs(a, b api.Ref) int {
	return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Ticket, b.Ticket))
}

func comparePseudonyms(a, b events.Pseudonym) int { return slices.Compare(a[:], b[:]) }

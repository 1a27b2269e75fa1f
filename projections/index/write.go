package index

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Write puts on disk all that has been cut. If it fails, the next Write tries again.
func (x *Index) Write() error {
	x.writing.Lock()
	defer x.writing.Unlock()
	x.mu.Lock()
	cut := x.cut
	x.mu.Unlock()
	if len(cut) == 0 {
		return nil
	}
	err := x.update(func(w *writer) {
		for _, b := range cut {
			w.batch(b)
		}
	})
	if err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.cut = slices.Clone(x.cut[len(cut):])
	return nil
}

// writer is a transaction that keeps its first error, so that callers check once.
type writer struct {
	tx  *bolt.Tx
	err error
}

func (x *Index) update(write func(*writer)) error {
	return x.db.Update(func(tx *bolt.Tx) error {
		// These grow at the end of a lane's or a list's keys, so half-empty pages would stay so.
		tx.Bucket(ticketsBucket).FillPercent, tx.Bucket(listsBucket).FillPercent = 0.9, 0.9
		w := writer{tx: tx}
		write(&w)
		return w.err
	})
}

func (w *writer) get(bucket, key []byte) []byte { return w.tx.Bucket(bucket).Get(key) }

func (w *writer) put(bucket, key, value []byte) {
	w.err = cmp.Or(w.err, w.tx.Bucket(bucket).Put(key, value))
}

func (w *writer) putRow(bucket []byte, key string, row any) {
	value, err := encode(row)
	w.err = cmp.Or(w.err, err)
	w.put(bucket, []byte(key), value)
}

// mark makes a key present or absent in a bucket that is a set.
func (w *writer) mark(bucket, key []byte, present bool) {
	if present {
		w.put(bucket, key, []byte{1})
	} else {
		w.err = cmp.Or(w.err, w.tx.Bucket(bucket).Delete(key))
	}
}

// batch writes keys in order, because bbolt splits its nodes only at the commit and an insert in
// the middle of a swollen one moves all that follows.
func (w *writer) batch(b *batch) {
	for _, g := range b.gaps {
		w.recovery(g)
	}
	for _, name := range slices.Sorted(maps.Keys(b.rows)) {
		row := b.rows[name]
		w.putRow(lanesBucket, name, &row)
		w.mark(activeBucket, []byte(name), row.View.Open > 0 || row.Mark.Paused || len(row.Mark.Grants) > 0)
	}
	w.tickets(b.tickets)
	for _, standIn := range slices.SortedFunc(maps.Keys(b.keys), compareStandIns) {
		w.put(keysBucket, standIn[:], []byte(b.keys[standIn].String()))
	}
	slices.SortFunc(b.entries, func(a, b entry) int { return a.id.Compare(b.id) })
	w.control(b.entries)
	w.lists(b.entries)
	w.sessions(b.entries)
	w.put(metaBucket, throughKey, b.entries[len(b.entries)-1].id[:])
}

// recovery forgets which tickets were open; the recovered event names those that still are.
func (w *writer) recovery(g gap) {
	w.put(gapsBucket, numbered(g.lane, g.after), binary.BigEndian.AppendUint64(nil, g.until))
	w.mark(damageBucket, []byte(g.lane), false)
	var open []uint64
	for k := range within(w.tx.Bucket(openBucket), lanePrefix(g.lane)) {
		open = append(open, binary.BigEndian.Uint64(k))
	}
	for _, ticket := range open {
		w.mark(openBucket, numbered(g.lane, ticket), false)
	}
}

func (w *writer) control(entries []entry) {
	for i := range entries {
		switch e := &entries[i]; {
		case e.kind == events.Checkpointed:
			w.put(metaBucket, checkpointKey, e.id[:])
		case e.lane == events.ControlLane && projections.IsSetting(e.kind):
			w.mark(settingsBucket, binary.BigEndian.AppendUint64(nil, e.number), true)
		}
	}
}

func compareRefs(a, b api.Ref) int {
	return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Ticket, b.Ticket))
}

func compareStandIns(a, b events.StandIn) int { return slices.Compare(a[:], b[:]) }

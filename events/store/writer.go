package store

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
)

const (
	// MaxAppendBytes bounds the records of one append.
	MaxAppendBytes = 24 << 20
	// batchBytes is the size up to which appends share a commit.
	batchBytes = 1 << 20
	// maxLaneName keeps a stream's name, which is a folder's, under 255 bytes.
	maxLaneName = 200
)

// Writer packs the writes that wait together into one commit, on one node as on three.
type Writer struct {
	store  *Store
	commit func(*archive.Commit) error

	committing sync.Mutex
	mu         sync.Mutex
	forming    *batch // what the next commit takes
}

// batch is the appends of one commit.
type batch struct {
	appends []*laneAppend
	bytes   int
	done    chan struct{}
}

type laneAppend struct {
	lane    string
	after   uint64
	records []events.Record
	err     error
}

// NewWriter returns a writer for a store. It calls commit for one commit at a time, which must give
// that its sequence, publish it and apply it to the store.
func NewWriter(store *Store, commit func(*archive.Commit) error) *Writer {
	return &Writer{store: store, commit: commit}
}

// Append adds records to a lane, all or none. After is the position of the lane's head; if the
// head is elsewhere the error is ErrConflict. Positions rise by one, except that a recovered
// record may jump ahead.
//
// Nil means that the records are synced. After another error they may be stored or not, and Head
// tells. Once it has begun, Append waits for its commit even if ctx ends.
func (w *Writer) Append(ctx context.Context, lane string, after uint64, records []events.Record) error {
	size, err := measure(lane, after, records)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	own := &laneAppend{lane: lane, after: after, records: records}

	// Whoever begins a batch commits it, so a lone caller waits for nobody.
	w.mu.Lock()
	b := w.forming
	leads := b == nil || b.bytes+size > batchBytes
	if leads {
		b = &batch{done: make(chan struct{})}
		w.forming = b
	}
	b.appends, b.bytes = append(b.appends, own), b.bytes+size
	w.mu.Unlock()

	if leads {
		w.commitBatch(b)
		close(b.done)
	}
	<-b.done
	return own.err
}

// commitBatch lets the batch grow until the commit before it has ended.
func (w *Writer) commitBatch(b *batch) {
	w.committing.Lock()
	defer w.committing.Unlock()
	runtime.Gosched() // Appends that are about to come share this sync.
	w.mu.Lock()
	if w.forming == b {
		w.forming = nil
	}
	w.mu.Unlock()

	// What the stream has taken every node must apply, so the refusals come first.
	var c archive.Commit
	disk, err := w.store.options.measureDisk(w.store.options.Dir)
	heads := make(map[string]uint64, len(b.appends))
	for _, a := range b.appends {
		if a.err = err; a.err == nil {
			a.err = disk.admit(a.lane, a.records, b.bytes)
		}
		head, known := heads[a.lane]
		if !known && a.err == nil {
			head, a.err = w.store.archive.Position(a.lane)
		}
		if a.err == nil && head != a.after {
			a.err = fmt.Errorf("%w: lane %s is at %d, not %d", ErrConflict, a.lane, head, a.after)
		}
		if a.err == nil && len(a.records) > 0 {
			c.Appends, heads[a.lane] = append(c.Appends, a.records), a.records[len(a.records)-1].Position
		}
	}
	if c.IsEmpty() {
		return
	}
	err = w.commit(&c)
	for _, a := range b.appends {
		if a.err == nil {
			a.err = err
		}
	}
}

// SaveCheckpoint commits a signed checkpoint and the public key that checks it.
func (w *Writer) SaveCheckpoint(note []byte, signer string) error {
	return w.commitAlone(&archive.Commit{Checkpoint: archive.Checkpoint{Note: note, Signer: signer}})
}

// CommitErasure commits the names of bodies that every node is to remove.
func (w *Writer) CommitErasure(bodies map[string][]events.Erasure) error {
	named := map[string][]events.Erasure{}
	for lane, erasures := range bodies {
		if err := checkLaneName(lane); err != nil {
			return err
		}
		if len(erasures) > 0 {
			named[lane] = append(named[lane], erasures...)
		}
	}
	return w.commitAlone(&archive.Commit{Erasures: named})
}

// CommitEmpty commits nothing but the next sequence.
func (w *Writer) CommitEmpty() error { return w.commitAlone(new(archive.Commit)) }

func (w *Writer) commitAlone(c *archive.Commit) error {
	w.committing.Lock()
	defer w.committing.Unlock()
	if err := w.store.needRoom(writeReserve); err != nil {
		return err
	}
	return w.commit(c)
}

// measure checks that records can follow position after in a lane, and returns their size.
func measure(lane string, after uint64, records []events.Record) (size int, _ error) {
	if err := checkLaneName(lane); err != nil {
		return 0, err
	}
	for i := range records {
		r := &records[i]
		if r.Lane != lane || r.Position <= after || r.Position > after+1 && r.Kind != events.Recovered {
			return 0, fmt.Errorf("record %d of lane %q cannot follow record %d of lane %q", r.Position, r.Lane, after, lane)
		}
		if len(r.Raw) == 0 {
			return 0, fmt.Errorf("record %d of lane %q is not sealed", r.Position, lane)
		}
		after, size = r.Position, size+len(r.Raw)
	}
	if size > MaxAppendBytes {
		return 0, fmt.Errorf("an append of %d bytes is over the limit of %d", size, MaxAppendBytes)
	}
	return size, nil
}

// checkLaneName sees that a name is safe as part of a subject and of a folder's name.
func checkLaneName(name string) error {
	if name == "" || len(name) > maxLaneName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%.200q is not the name of a lane", name)
	}
	return nil
}

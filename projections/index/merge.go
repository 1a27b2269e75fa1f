package index

import (
	"container/heap"
	"context"
	"iter"

	"github.com/inturn-gateway/inturn/events"
)

// mergeBytes bounds the records of all lanes that are read before their turn.
const mergeBytes = 96 << 20

// Merge yields the records of all lanes in the order of their ids, each with what open returns for it.
// It calls open ahead and concurrently. Like events.Log's Read, it yields a *DamageError where records
// cannot be read and carries on. Each Opened lasts only until the next step.
func Merge(ctx context.Context, log events.Log, open func(*events.Record) (*events.Event, error)) iter.Seq2[*Opened, error] {
	return func(yield func(*Opened, error) bool) {
		all := merge(events.ForScan(ctx), log, events.ID{}, func(string) uint64 { return 0 }, mergeBytes)
		for f := range fetch(all, func(f *fetched) { f.Event, f.OpenErr = open(&f.Record) }) {
			if !yield(&f.Opened, f.err) {
				return
			}
		}
	}
}

// merge covers the lanes that changed since an id, each after the position that known gives. Of
// sound lanes it holds at most limit bytes, apart from the record in turn.
func merge(ctx context.Context, log events.Log, since events.ID, known func(lane string) uint64, limit int) iter.Seq[unparsed] {
	return func(yield func(unparsed) bool) {
		waiting, err := startCursors(ctx, log, since, known)
		for held := 0; err == nil && len(waiting) > 0; {
			f := waiting[0]
			held -= f.size
			if len(f.ahead) == 0 {
				err = f.fill(ctx, log, readSize(limit, held, len(waiting)))
			} else if !yield(f.pop()) {
				return
			}
			held += f.size
			if f.updateID(); len(f.ahead) == 0 && f.ended {
				heap.Pop(&waiting)
			} else {
				heap.Fix(&waiting, 0)
			}
		}
		if err != nil {
			yield(unparsed{err: err})
		}
	}
}

// readSize is how many bytes of one lane to read at a time. Each read costs a whole stored message, so
// a lane gets a few tickets' worth even among very many, of which few are usually under way at once.
func readSize(limit, held, lanes int) int {
	const few, most = 8 << 10, 128 << 10
	return min(max(limit/3/lanes, few), most, limit-held)
}

// startCursors learns each lane's first id and keeps no record, so that a lane costs next to nothing
// until its turn comes.
func startCursors(ctx context.Context, log events.Log, since events.ID, known func(string) uint64) (waiting cursorHeap, _ error) {
	names, err := log.Lanes(ctx, since)
	if err != nil {
		return nil, err
	}
	for _, lane := range names {
		f := &laneCursor{lane: lane, from: known(lane) + 1}
		waiting = append(waiting, f)
		for record, err := range log.Read(ctx, f.lane, f.from) {
			if events.IgnoreDamage(err) != nil {
				return nil, err
			}
			f.id = record.ID
			break
		}
	}
	heap.Init(&waiting)
	return waiting, nil
}

// cursorHeap is a heap by next id.
type cursorHeap []*laneCursor

func (h cursorHeap) Len() int           { return len(h) }
func (h cursorHeap) Less(i, j int) bool { return h[i].id.Compare(h[j].id) < 0 }
func (h cursorHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(f any)        { *h = append(*h, f.(*laneCursor)) }

func (h *cursorHeap) Pop() any {
	last := len(*h) - 1
	f := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return f
}

package index

import (
	"container/heap"
	"context"
	"iter"

	"github.com/inturn-gateway/inturn/events"
)

const (
	// How much of one lane a merge reads at a time.
	fewestMerged, mostMerged = 16, 256
	mergeBytes               = 128 << 10
	// mergeBudget is the records that all lanes share, as they may all be under way at once.
	mergeBudget = 48_000
)

// Merge yields the records of all lanes in the order of their ids. Like events.Log's Read, it
// yields a *DamageError where records cannot be read and carries on.
func Merge(ctx context.Context, log events.Log) iter.Seq2[events.Record, error] {
	return merge(ctx, log, events.ID{}, func(string) uint64 { return 0 })
}

// merge covers the lanes that changed since an id, each after the position that known gives.
func merge(ctx context.Context, log events.Log, since events.ID, known func(lane string) uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		waiting, err := startFeeds(ctx, log, since, known)
		if err != nil {
			yield(events.Record{}, err)
			return
		}
		for len(waiting) > 0 {
			f := waiting[0]
			if len(f.ahead) > 0 {
				next := f.ahead[0]
				if !yield(next.record, next.err) {
					return
				}
				f.ahead = f.ahead[1:]
			}
			share := min(max(mergeBudget/len(waiting), fewestMerged), mostMerged)
			if err := f.fill(ctx, log, share); err != nil {
				yield(events.Record{}, err)
				return
			}
			if len(f.ahead) == 0 {
				heap.Pop(&waiting)
			} else {
				heap.Fix(&waiting, 0)
			}
		}
	}
}

// startFeeds learns each lane's first id and keeps no record, so that a lane costs next to nothing
// until its turn comes.
func startFeeds(ctx context.Context, log events.Log, since events.ID, known func(string) uint64) (waiting feeds, _ error) {
	for head, err := range log.Heads(ctx, since) {
		if err = ignoreDamage(err); err != nil {
			return nil, err
		}
		if head.Lane != "" {
			waiting = append(waiting, &feed{lane: head.Lane, from: known(head.Lane) + 1})
		}
	}
	for _, f := range waiting {
		probe := *f
		if err := probe.fill(ctx, log, 1); err != nil {
			return nil, err
		}
		f.id = probe.id
	}
	heap.Init(&waiting)
	return waiting, nil
}

// feed is a place in one lane.
type feed struct {
	lane  string
	from  uint64    // the first position not yet read
	id    events.ID // of the next record
	ahead []read
	ended bool
}

type read struct {
	record events.Record
	err    error
}

// fill reads up to n records if none is at hand.
func (f *feed) fill(ctx context.Context, log events.Log, n int) error {
	if len(f.ahead) == 0 && !f.ended {
		f.ahead, f.ended = nil, true
		size := 0
		for record, err := range log.Read(ctx, f.lane, f.from) {
			if ignoreDamage(err) != nil {
				return err
			}
			f.ahead, size = append(f.ahead, read{record, err}), size+len(record.Raw)
			if err != nil || record.Position < f.from {
				continue
			}
			if f.from = record.Position + 1; len(f.ahead) >= n || size >= mergeBytes {
				f.ended = f.from == 0 // a wild position must not start the lane again
				break
			}
		}
	}
	if len(f.ahead) > 0 && f.ahead[0].err == nil {
		f.id = f.ahead[0].record.ID
	}
	return nil
}

// feeds is a heap by next id.
type feeds []*feed

func (h feeds) Len() int           { return len(h) }
func (h feeds) Less(i, j int) bool { return h[i].id.Compare(h[j].id) < 0 }
func (h feeds) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *feeds) Push(f any)        { *h = append(*h, f.(*feed)) }

func (h *feeds) Pop() any {
	last := len(*h) - 1
	f := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return f
}

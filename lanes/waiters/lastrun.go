package waiters

import (
	"context"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// lastRunDepth is how many of a lane's last tickets are searched for those that the last run closed.
const lastRunDepth = 256

// Source reads lanes and tickets. The engine is one.
type Source interface {
	Exists(lane string) bool
	LoadLane(ctx context.Context, lane string) (*lanes.Lane, error)
	Ticket(ctx context.Context, ref api.Ref) (*lanes.Lane, *lanes.Ticket, error)
}

// LoadLastRun lets repeats join, in doubt, the writes of a lane that closed just before this run: the
// log does not say whether their answers were delivered. Call it before Join and Delivered. It does
// its work once for each lane.
func (tr *Tracker) LoadLastRun(ctx context.Context, source Source, lane string) {
	if tr.now().Sub(tr.lastRunEnded) >= joinWindow {
		return
	}
	once, _ := tr.lastRunLanes.LoadOrStore(lane, new(sync.Once))
	once.(*sync.Once).Do(func() { tr.addAll(tr.closedByLastRun(context.WithoutCancel(ctx), source, lane)) })
}

// closedByLastRun leaves out a write if its agent went on to another one that has closed too. A
// lane that cannot be read gives what was found so far, and takes no new ticket either.
func (tr *Tracker) closedByLastRun(ctx context.Context, source Source, lane string) (found []*candidate) {
	if !source.Exists(lane) {
		return nil
	}
	l, err := source.LoadLane(ctx, lane)
	if err != nil {
		return nil
	}
	newest := map[string]time.Time{} // by agent, when its newest closed write was accepted
	for back := range min(l.LastTicket, lastRunDepth) {
		_, t, err := source.Ticket(ctx, api.Ref{Lane: lane, Ticket: l.LastTicket - back})
		if err != nil {
			break
		}
		if t == nil || t.State.Open() || t.ChangedAt.After(tr.lastRunEnded) {
			continue
		}
		if t.Attempt > 0 && tr.now().Sub(t.ChangedAt) >= joinWindow {
			break // it was the head, so all before it had closed
		}
		next, seen := newest[t.Caller()]
		if !seen {
			newest[t.Caller()] = t.Accepted.Time
		}
		if joinable(t) && (!seen || t.ChangedAt.After(next)) {
			c := newCandidate(t)
			c.inDoubt, found = true, append(found, c)
		}
	}
	return found
}

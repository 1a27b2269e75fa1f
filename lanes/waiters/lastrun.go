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

// closedByLastRun leaves out the writes that their agents went on from. A lane that cannot be read
// gives what was found so far, and takes no new ticket either.
func (tr *Tracker) closedByLastRun(ctx context.Context, source Source, lane string) (found []*candidate) {
	if !source.Exists(lane) {
		return nil
	}
	l, err := source.LoadLane(ctx, lane)
	if err != nil {
		return nil
	}
	later := laterWrites{answered: map[string]time.Time{}, repeated: map[CallID]time.Time{}}
	for back := range min(l.LastTicket, lastRunDepth) {
		_, t, err := source.Ticket(ctx, api.Ref{Lane: lane, Ticket: l.LastTicket - back})
		if err != nil {
			break
		}
		if t == nil {
			continue
		}
		closed := !t.State.Open() && !t.ChangedAt.After(tr.lastRunEnded)
		if closed && t.Attempt > 0 && tr.now().Sub(t.ChangedAt) >= joinWindow {
			break // it was the head, so all before it had closed
		}
		c := newCandidate(t)
		if closed && joinable(t) && !later.wentOnFrom(c) {
			c.inDoubt, found = true, append(found, c)
		}
		if closed && !t.HungUp() && t.Accepted.Time.After(later.answered[c.agent]) {
			later.answered[c.agent] = t.Accepted.Time
		}
		if t.Admission().Key == "" && t.Accepted.Time.After(later.repeated[c.call]) {
			later.repeated[c.call] = t.Accepted.Time
		}
	}
	return found
}

// laterWrites holds when the newest of a lane's later tickets were accepted.
type laterWrites struct {
	answered map[string]time.Time // by agent, among those whose answer it may have had
	repeated map[CallID]time.Time // by call, among the keyless ones
}

// wentOnFrom reports whether an agent, after a write had closed, made another that has ended, or
// made the same one again and got a new ticket, which shows that it had the answer.
func (l laterWrites) wentOnFrom(c *candidate) bool {
	return !c.closedAt.After(l.answered[c.agent]) || !c.closedAt.After(l.repeated[c.call])
}

package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// recallDepth is how many of a lane's last tickets are searched for those that the last run closed.
const recallDepth = 256

// recall lets repeats join, in doubt, the writes of a lane that closed just before this run: the log
// does not say whether their answers were delivered. It does its work once for each lane, before
// this run's first join or delivery there.
func (g *Gateway) recall(ctx context.Context, lane string) {
	if !g.now().Before(g.callers.recallUntil) {
		return
	}
	once, _ := g.callers.recalled.LoadOrStore(lane, new(sync.Once))
	once.(*sync.Once).Do(func() {
		found := g.closedByLastRun(context.WithoutCancel(ctx), lane)
		g.callers.mu.Lock()
		defer g.callers.mu.Unlock()
		for _, c := range found {
			g.callers.unanswered.add(c)
		}
	})
}

// closedByLastRun leaves out a write if its agent went on to another one that has closed too. A
// lane that cannot be read gives what was found so far, and takes no new ticket either.
func (g *Gateway) closedByLastRun(ctx context.Context, lane string) (found []*candidate) {
	if !g.exists(lane) {
		return nil
	}
	r, err := g.runner(ctx, lane)
	if err != nil {
		return nil
	}
	last, lastRunEnded := r.lane().LastTicket, g.callers.recallUntil.Add(-joinWindow)
	wentOn := map[string]time.Time{} // by agent, when its newest closed write was accepted
	for back := range min(last, recallDepth) {
		_, t, err := g.lookup(ctx, api.Ref{Lane: lane, Ticket: last - back})
		if err != nil {
			break
		}
		if t == nil || t.State.Open() || t.ChangedAt.After(lastRunEnded) {
			continue
		}
		if t.Attempt > 0 && g.now().Sub(t.ChangedAt) >= joinWindow {
			break // it was the head, so all before it had closed
		}
		next, seen := wentOn[t.Caller()]
		if !seen {
			wentOn[t.Caller()] = t.Accepted.Time
		}
		if joinable(t) && (!seen || t.ChangedAt.After(next)) {
			c := newCandidate(t)
			c.inDoubt, found = true, append(found, c)
		}
	}
	return found
}

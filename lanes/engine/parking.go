package engine

import (
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/projections"
)

const (
	// parkedCheck is the pause between two passes over the parked lanes.
	parkedCheck = time.Second
	// parkedParallelism is how many of them a pass loads at once. More would keep calls waiting for a core.
	parkedParallelism = 8
)

// parkedLane is what stays in memory of a lane that has left it with pending tickets. Those still
// count towards their agent's quota. Whoever needs more than this loads the lane again.
type parkedLane struct {
	projections.Backlog
	agent     string
	validated *Snapshot // as in its writer
	unread    bool      // in this run, so it has yet to be inspected
}

// mayPark is false while the control lane is damaged, since its recovery may have to record a
// restore in each lane before that lane does anything else.
func (e *Engine) mayPark(lanesInMemory int) bool {
	return lanesInMemory > e.opts.ManyLanes && !e.ControlDamaged()
}

// park needs the table's lock, so that the lane's next writer finds its tickets untracked.
func (w *writer) park(backlog projections.Backlog) *parkedLane {
	p := &parkedLane{Backlog: backlog, agent: w.lane().Head().Caller(), validated: w.validated}
	w.engine.countParked(p, 1)
	for t := range w.lane().Tickets(0) {
		w.untrack(t)
		w.engine.opts.Waiters.Forget(t)
	}
	return p
}

// unpark lets a loaded lane do what fell due while it was parked, and only then lets it be seen.
func (w *writer) unpark() {
	e := w.engine
	e.countParked(w.parked, -1)
	if w.validated = w.parked.validated; e.sending.Load() {
		_ = w.sync() // a lane that cannot commit tries again by itself
	}
	e.writers.unpark(w)
}

// parkUnread parks a lane that the last run left, unless its agent has been revoked.
func (e *Engine) parkUnread(lane string, backlog projections.Backlog) bool {
	agent := e.Snapshot().Identities.WithPseudonym(backlog.Agent)
	if agent == nil {
		return false
	}
	p := &parkedLane{Backlog: backlog, agent: agent.Name, unread: true}
	if !e.writers.addParked(lane, p) {
		return false
	}
	e.countParked(p, 1)
	return true
}

func (e *Engine) countParked(p *parkedLane, sign int) {
	e.opts.Quota.Adjust(p.agent, sign*int(p.Tickets), sign*int(p.Weight))
}

// hasWork returns a test for a parked lane with a ticket that is overdue, or that the snapshot in
// force may forbid.
func (e *Engine) hasWork() func(slot) bool {
	type judged struct {
		under *Snapshot
		agent string
	}
	now, current, same := e.Now().UnixMilli(), e.Snapshot(), map[judged]bool{}
	return func(s slot) bool {
		p := s.parked
		switch {
		case p == nil:
			return false
		case p.Deadline <= now || p.validated == nil:
			return true
		case p.validated == current:
			return false
		}
		key := judged{p.validated, p.agent}
		if _, known := same[key]; !known {
			same[key] = p.validated.termsOf(p.agent).equal(current.termsOf(p.agent))
		}
		return !same[key]
	}
}

// tendParked does for the parked lanes what timers and SyncLanes do for those in memory.
func (e *Engine) tendParked() {
	for failing, running := false, true; running; running = clock.Sleep(e.ctx, parkedCheck) {
		err := e.eachWriter(parkedParallelism, e.hasWork(), (*writer).sync)
		if err != nil && !failing && e.sending.Load() {
			e.opts.Logger.Error("a parked lane could not be brought up to date and will be tried again", "error", err)
		}
		failing = err != nil
	}
}

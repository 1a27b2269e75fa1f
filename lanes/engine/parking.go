package engine

import (
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/projections"
)

// parkedCheck is how often parked lanes are looked over, and so how late their tickets may expire.
const parkedCheck = time.Second

// parkedLane is what stays in memory of a lane that has left it with pending tickets. Those still
// count towards their agent's quota. Whoever needs more than this loads the lane again.
type parkedLane struct {
	projections.Backlog
	agent     string
	validated *Snapshot // as in its writer; nil if the lane has not been loaded in this run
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

// parkUnread parks a lane that the last run left, unless its agent has been revoked.
func (e *Engine) parkUnread(lane string, backlog projections.Backlog) bool {
	agent := e.Snapshot().Identities.WithPseudonym(backlog.Agent)
	if agent == nil {
		return false
	}
	p := &parkedLane{Backlog: backlog, agent: agent.Name}
	if !e.writers.addParked(lane, p) {
		return false
	}
	e.countParked(p, 1)
	return true
}

func (e *Engine) countParked(p *parkedLane, sign int) {
	e.opts.Quota.Adjust(p.agent, sign*int(p.Tickets), sign*int(p.Weight))
}

// hasWork returns a test of whether a parked lane has a ticket that is overdue, or that the snapshot
// in force may forbid.
func (e *Engine) hasWork() func(*parkedLane) bool {
	type judged struct {
		under *Snapshot
		agent string
	}
	now, current, same := e.Now().UnixMilli(), e.Snapshot(), map[judged]bool{}
	return func(p *parkedLane) bool {
		if p.Deadline <= now || p.validated == nil {
			return true
		}
		if p.validated == current {
			return false
		}
		key := judged{p.validated, p.agent}
		if _, known := same[key]; !known {
			same[key] = p.validated.termsOf(p.agent).equal(current.termsOf(p.agent))
		}
		return !same[key]
	}
}

// tendParked does for the parked lanes what a timer does for each lane in memory.
func (e *Engine) tendParked() {
	for running := true; running; running = clock.Sleep(e.ctx, parkedCheck) {
		hasWork := e.hasWork()
		_ = e.eachWriter(func(s slot) bool { return s.parked != nil && hasWork(s.parked) }, (*writer).sync) // it is tried again
	}
}

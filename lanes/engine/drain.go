package engine

import (
	"context"
	"time"

	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// idleCheck is how often AwaitIdle looks, which spares each send the work of telling it.
const idleCheck = 20 * time.Millisecond

// sendingPeriod lasts from a start, or from the end of a drain, until the next drain or shutdown.
type sendingPeriod struct {
	ctx context.Context
	end context.CancelFunc
}

func (e *Engine) beginSendingPeriod() {
	ctx, end := context.WithCancel(e.ctx)
	e.period.Store(&sendingPeriod{ctx, end})
}

// UntilDrain returns a context that ends when a drain or a shutdown begins. It is for calls that
// would never end by themselves.
func (e *Engine) UntilDrain() context.Context { return e.period.Load().ctx }

// Draining reports whether a drain keeps the lanes from sending.
func (e *Engine) Draining() bool { return e.draining.Load() }

// StartDrain stops all lanes from sending, and reports false if a drain has done so already. The log
// records nothing of it, so the next start, or the next active node, sends again.
func (e *Engine) StartDrain() bool {
	e.commits.Lock() // a commit that is under way may still dispatch
	defer e.commits.Unlock()
	e.period.Load().end()
	return e.setDraining(true)
}

// EndDrain lets the lanes send again, and reports false if there was no drain.
func (e *Engine) EndDrain() bool {
	e.commits.Lock()
	ended := e.setDraining(false)
	if ended && e.sending.Load() {
		e.beginSendingPeriod()
	}
	e.commits.Unlock()
	if ended {
		e.SyncLanes()
	}
	return ended
}

// setDraining reports whether it changed anything, and if so tells the feed. It needs e.commits.
func (e *Engine) setDraining(draining bool) bool {
	if e.draining.Swap(draining) == draining {
		return false
	}
	control := e.control.lane()
	e.opts.Feed.Publish(control, control, nil)
	return true
}

// Idle reports whether every attempt has ended and been recorded. An append in doubt is asked about
// first, because it may yet start a send.
func (e *Engine) Idle() bool { return e.inDoubt.Load() == 0 && e.sends.count.Load() == 0 }

// AwaitIdle returns when the engine is idle, when the drain is over or when ctx ends.
func (e *Engine) AwaitIdle(ctx context.Context) {
	for e.Draining() && !e.Idle() && e.shutdownCtx.Err() == nil {
		if !clock.Sleep(ctx, idleCheck) {
			return
		}
	}
}

// InFlight lists, by lane, at most limit of the calls that a stop would break off. Work that is only
// being polled is not among them, since the next start polls on.
func (e *Engine) InFlight(limit int) (calls []api.InFlight, more int) {
	for l := range e.Lanes() {
		for t := range l.Tickets(0) {
			committing := t.Phase == lanes.Polling && t.Admission().Policy.NeedsReceipt()
			switch {
			case t.Phase != lanes.Sending && !committing:
			case len(calls) == limit:
				more++
			default:
				ref := api.Ref{Lane: l.Name, Ticket: t.Number}
				calls = append(calls, api.InFlight{Ref: ref.String(), Since: t.PhaseSince, Timeout: t.Admission().Policy.Timeout})
			}
		}
	}
	return calls, more
}

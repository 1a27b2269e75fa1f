package engine

import (
	"context"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// At most so many previews are taken at once in one lane, and for one agent on one target. One that
// has not had its turn after previewWait fails, so that its card can be decided.
const (
	previewsPerLane  = 2
	previewsPerAgent = 32
	previewWait      = 30 * time.Second
)

// probes returns what the configuration in force says of a ticket's action. A preview that an
// operator has withdrawn is thus never sent again.
func (e *Engine) probes(t *lanes.Ticket) probe.Probes {
	a := t.Admission()
	if action := e.Snapshot().Config.Actions[a.Policy.Action]; action != nil && action.Target.Name == a.Call.Target {
		return action.Probes()
	}
	return probe.Probes{}
}

func (e *Engine) probed(t *lanes.Ticket) probe.Ticket {
	d := dispatchOf(t)
	d.Precondition = nil
	return probe.Ticket{Dispatch: d, Caller: t.Caller(), Sender: func(d channels.Dispatch) events.Evidence {
		return e.attempt(e.Snapshot().Channels, d)
	}}
}

// startProbes starts the preview or the check that a ticket is waiting for.
func (w *writer) startProbes(t *lanes.Ticket) {
	switch {
	case t == nil:
	case t.AwaitsPreview():
		w.engine.Go(func() { w.preview(t) })
	case t.State == lanes.Unknown && t.Admission().Policy.Check:
		w.engine.Go(func() { w.keepChecking(t) })
	}
}

// preview takes a pending ticket's first preview and records it.
func (w *writer) preview(t *lanes.Ticket) {
	e := w.engine
	add := lanes.AddPreview{Ticket: t.Number, Preview: probe.Failed("too many previews were waiting to be taken")}
	waiting, cancel := context.WithTimeout(e.ctx, previewWait)
	defer cancel()
	inLane, ofAgent := w.previewSlots(t)
	inLane.run(waiting, func() {
		ofAgent.run(waiting, func() {
			l := w.lane()
			switch current, preview := l.Ticket(t.Number), e.probes(t).Preview; {
			case current == nil || !current.AwaitsPreview():
			case preview == nil:
				add.Preview = probe.Failed("the configuration no longer has a preview for this action")
			default:
				add.Behind, add.Preview = l.Ahead(t.Number), preview.Take(e.probed(t))
			}
		})
	})
	if e.ctx.Err() != nil { // the next start takes it
		return
	}
	w.doWithRetry(&Request{Decide: func(tx *Tx) error {
		if !e.opts.Quota.HasRoom(t.Caller(), add.Preview.Size(), &tx.snapshot.Config.Limits) {
			add.Preview = probe.Failed("the open tickets of its agent fill their share of memory (limits.open_bytes_per_agent)")
		}
		return tx.Do(add)
	}})
}

// semaphore bounds how many tasks run at once.
type semaphore chan struct{}

// run does nothing if ctx ends before there is room.
func (s semaphore) run(ctx context.Context, task func()) {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		task()
	case <-ctx.Done():
	}
}

func (w *writer) previewSlots(t *lanes.Ticket) (inLane, ofAgent semaphore) {
	shared, _ := w.engine.previewing.LoadOrStore([2]string{t.Admission().Call.Target, t.Caller()}, make(semaphore, previewsPerAgent))
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.previewing == nil {
		w.previewing = make(semaphore, previewsPerLane)
	}
	return w.previewing, shared.(semaphore)
}

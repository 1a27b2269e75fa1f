// Package engine runs lanes. Each lane has one writer, which decides requests in a transaction,
// commits the events to the log, and then sends what is in turn.
//
// Nothing is answered, shown or sent before the store has synced the event behind it. The engine
// checks no permissions: package gateway does that before it calls [Engine.Do].
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/lanes/waiters"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/feed"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Log is the part of the store that the engine uses.
type Log interface {
	events.Log
	// Append adds records, all or none, if the lane's head is at position after. Nil means that
	// they are synced. After an error only Head can say whether they were added.
	Append(ctx context.Context, lane string, after uint64, records []events.Record) error
	LogID() events.ID
}

// Channels reach the targets of one configuration.
type Channels interface {
	Send(ctx context.Context, d channels.Dispatch) events.Evidence
	Poll(ctx context.Context, d channels.Dispatch, path string) events.Evidence
	ToolLister(target string) channels.ToolLister
	Close()
}

// Observation is an event, for metrics.
type Observation struct {
	Event         *events.Event
	SinceAccepted time.Duration // for an event of a ticket
}

// Options are what an engine works with. Only Lease and ManyLanes may be left out.
type Options struct {
	// Context bounds the engine's life. Its end breaks off the calls in flight.
	Context context.Context

	Log    Log
	Index  *index.Index // it must have caught up with the log
	Keys   *events.Keys
	Lease  Lease
	Logger *slog.Logger
	Now    func() time.Time
	// LastID is an id that new events must pass, though the log may have lost it.
	LastID events.ID
	// ManyLanes is how many lanes may be in memory before idle ones leave it early.
	ManyLanes int

	// These hear of each commit once it is synced. They run in the lane's writer and must be quick.
	Quota    *quota.Ledger
	Waiters  *waiters.Tracker
	Feed     *feed.Feed
	OnCommit func(events.Head)
	Observe  func(Observation)
}

// Engine holds the writers of all lanes. Its methods are safe for concurrent use.
type Engine struct {
	opts  Options
	ids   events.IDSource
	epoch uint64

	// commits is held for reading by each commit. Whoever holds it for writing sees a log with no
	// append in flight.
	commits sync.RWMutex
	closed  bool         // guarded by commits
	inDoubt atomic.Int64 // how many lanes have an append that failed and may be stored all the same

	snapshot      atomic.Pointer[Snapshot]
	control       *writer
	writers       writerTable
	damage        sync.Map // lane → why it is stopped
	slots         *quota.Slots
	closedTickets ticketCache

	previewing sync.Map // target and agent → semaphore
	checkLoops sync.Map // the refs whose checks are being repeated
	checkRuns  singleflight.Group

	sending    atomic.Bool // from StartSending until Shutdown
	draining   atomic.Bool
	period     atomic.Pointer[sendingPeriod]
	outputs    channels.Outputs
	sends      taskGroup
	background taskGroup

	ctx, shutdownCtx       context.Context // they end with Stop and with Shutdown
	cancel, cancelShutdown context.CancelFunc
}

// Open loads the control lane and its settings. Load and StartSending must follow, in that order.
func Open(ctx context.Context, o Options) (*Engine, error) {
	o.ManyLanes = cmp.Or(o.ManyLanes, manyLanes)
	e := &Engine{opts: o}
	e.ctx, e.cancel = context.WithCancel(o.Context)
	e.shutdownCtx, e.cancelShutdown = context.WithCancel(e.ctx)
	e.beginSendingPeriod()
	e.writers.byName, e.writers.crowded = map[string]*writer{}, make(chan struct{}, 1)
	e.snapshot.Store(new(Snapshot))
	e.slots = quota.NewSlots(
		func() *config.Limits { return &e.Snapshot().Config.Limits },
		func(lane string) { _ = e.Do(e.ctx, lane, new(Request)) },
	)
	e.ids.Pass(o.Index.Through())
	e.ids.Pass(o.LastID)
	o.Index.OnDamage = func(damage *events.DamageError) { e.StopLane(damage.Lane, damage) }

	var settings projections.Settings
	var err error
	if e.control, err = e.writer(ctx, events.ControlLane); err == nil {
		settings, err = o.Index.Settings(ctx)
		err = e.StopIfDamaged(err)
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	e.snapshot.Store(&Snapshot{Settings: settings})
	return e, nil
}

// Load installs the first configuration, loads the lanes that the last run left active and looks
// for damage. It writes nothing to the log.
func (e *Engine) Load(ctx context.Context, cfg *config.Config, targets Channels) error {
	e.Install(cfg, targets, e.Snapshot().Settings)
	if err := e.inspect(ctx, events.ControlLane); err != nil {
		return err
	}
	e.epoch = max(1, e.control.lane().Epoch)
	if e.opts.Lease != nil && !e.ControlDamaged() {
		e.epoch = e.control.lane().Epoch + 1 // it is recorded with the configuration, before any lane is served
	}
	if err := e.loadActive(ctx); err != nil {
		return err
	}
	inspected := make(chan struct{})
	e.Go(func() { e.inspectIdle(inspected) })
	<-inspected
	return nil
}

// StartSending records the calls that the last run left in flight as unknown, and lets lanes send.
func (e *Engine) StartSending() {
	_ = e.eachWriter(laneParallelism, slot.inMemory, func(w *writer) error { w.resume(); return nil })
	e.sending.Store(true)
	e.SyncLanes()
	e.Go(e.tendParked)
	e.Go(e.freeMemoryWhenCrowded)
}

// Accepting returns nil while lanes take new tickets, and otherwise why they do not.
func (e *Engine) Accepting() error {
	switch {
	case !e.sending.Load():
		return problem.ErrStopping
	case e.inDoubt.Load() > 0: // the append in doubt may hold this very call
		return api.Errorf(http.StatusServiceUnavailable, "the log cannot be written for now; try again shortly")
	}
	return nil
}

// Halted reports whether no lane may send, because the control lane is paused or damaged, or
// because of a drain.
func (e *Engine) Halted() bool { return e.control.lane().Paused || e.ControlDamaged() || e.Draining() }

// Floor returns the number above which every lane's tickets go on since the last restore.
func (e *Engine) Floor() uint64 { return e.control.lane().Floor }

// Context returns a context that ends when the engine stops.
func (e *Engine) Context() context.Context { return e.ctx }

// Go runs a task that Stop waits for. The task must return once Context has ended.
func (e *Engine) Go(task func()) { e.background.start(task) }

// Shutdown stops taking and sending calls, and returns once those in flight have ended or ctx has.
func (e *Engine) Shutdown(ctx context.Context) {
	e.commits.Lock()
	e.sending.Store(false)
	e.period.Load().end()
	e.commits.Unlock()
	defer e.cancelShutdown()
	ended := make(chan struct{})
	go func() {
		e.sends.wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// Closing is closed when Shutdown returns or the engine stops.
func (e *Engine) Closing() <-chan struct{} { return e.shutdownCtx.Done() }

// Stop breaks off the calls in flight, which become unknown, and waits for all background work.
// Requests are still committed until Close.
func (e *Engine) Stop() {
	e.cancel()
	e.Shutdown(context.Background())
	e.background.wait()
}

// Close stops the engine and refuses any further commit. The log and the index stay open.
func (e *Engine) Close() {
	e.Stop()
	e.commits.Lock()
	e.closed = true
	e.commits.Unlock()
	if targets := e.Snapshot().Channels; targets != nil {
		targets.Close()
	}
}

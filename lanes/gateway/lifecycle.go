package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/events/mark"
	"github.com/inturn-gateway/inturn/lanes/admission"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/control"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/waiters"
	"github.com/inturn-gateway/inturn/projections/index"
)

const (
	maintainEvery   = time.Second
	checkpointEvery = 2 // rounds of maintenance
)

// Start brings the index up to date, checks the log, resumes what the last run left open and returns
// a gateway that takes calls. Nothing that was dispatched before is sent again by it, save as a
// recorded retry.
func Start(ctx context.Context, o Options) (*Gateway, error) {
	g, parent := &Gateway{opts: o.withDefaults()}, context.Background()
	if o.Lease != nil {
		parent = o.Lease.Context()
	}
	g.ctx, g.cancel = context.WithCancel(parent)
	err := g.open(ctx)
	if err == nil {
		err = g.load(ctx)
	}
	if err == nil && !g.engine.ControlDamaged() {
		err = g.recordStart()
	}
	if err != nil {
		g.release()
		return nil, err
	}
	g.engine.StartSending()
	g.engine.Go(g.maintain)
	g.engine.Go(func() { g.sso.Run(g.ctx) })
	g.engine.Go(func() { g.eraser.Run(g.ctx, g.opts.Now, g.opts.Logger) })
	return g, nil
}

func (o Options) withDefaults() Options {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Alive == nil {
		o.Alive = func(events.Process) bool { return true }
	}
	if o.Observe == nil {
		o.Observe = func(Observation) {}
	}
	return o
}

// open brings the index up to date, and builds the gateway's parts on it.
func (g *Gateway) open(ctx context.Context) (err error) {
	o := &g.opts
	if g.mark, err = mark.Open(o.MarkPath, o.Store.LogID()); err != nil {
		return err
	}
	o.Store = &markedStore{Store: o.Store, mark: g.mark, key: &o.Keys.ReadingKey}
	if g.checkpoints, err = control.OpenCheckpoints(ctx, o.Store, o.Keys); err != nil {
		return err
	}
	if g.index, err = index.Open(o.IndexPath, o.Store, o.Store.LogID(), &o.Keys.ReadingKey); err != nil {
		return err
	}
	g.index.Context = g.ctx
	g.index.OnRebuild = func(cause error) { o.Logger.Warn("the index is rebuilt from the log", "why", cause) }
	err = g.index.CatchUp(ctx, index.CatchUpOptions{Progress: func(done uint64) {
		o.Logger.Info("rebuilding the index from the log", "events", done)
	}})
	if err != nil {
		return fmt.Errorf("bring the index up to date: %w", err)
	}
	if g.restore, err = control.DetectRestore(ctx, g.mark, o.Store, g.index, o.Restored, o.Now()); err != nil {
		return err
	}
	if g.restore.Pending() {
		o.Logger.Warn("the log may have gone back in time, so the gateway starts paused, as after a restore", "why", g.restore.Why, "mark", o.MarkPath)
	}
	g.waiters = waiters.NewTracker(o.Now, g.index.Through().Timestamp())
	g.engine, err = engine.Open(ctx, engine.Options{
		Context: g.ctx, Log: o.Store, Index: g.index, Keys: o.Keys, Lease: o.Lease, Logger: o.Logger, Now: o.Now, LastID: g.mark.Progress().Event,
		Quota: &g.quota, Waiters: g.waiters, Feed: &g.feed, OnCommit: g.checkpoints.MarkUnsigned, Observe: o.Observe, ManyLanes: o.manyLanes,
	})
	if err != nil {
		return err
	}
	g.settings, g.sso = control.NewSettings(g.engine), g.newSSO()
	g.sessions = control.NewSessions(g.engine, g.index, o.Keys, o.Alive)
	g.recovery = control.Recovery{Engine: g.engine, Log: o.Store, Index: g.index, Settings: g.settings, Checkpoints: g.checkpoints, Restore: g.restore}
	g.eraser = control.NewEraser(g.engine, g.index, o.Store, g.checkpoints)
	g.budgets.Earlier = g.index.Charges
	g.admitter = &admission.Admitter{Budgets: &g.budgets, Engine: g.engine, Index: g.index, Keys: o.Keys, Quota: &g.quota, Waiters: g.waiters, Sessions: g.sessions, Settings: g.settings}
	return nil
}

// load reads and checks the state, and writes nothing to the log.
func (g *Gateway) load(ctx context.Context) error {
	if err := g.checkpoints.Attach(ctx, g.engine, g.index); err != nil {
		return err
	}
	targets, err := g.opts.Connect(g.opts.Config, g.Vault)
	if err != nil {
		return err
	}
	if err := g.engine.Load(ctx, g.opts.Config, targets); err != nil || !g.engine.ControlDamaged() {
		return err
	}
	g.engine.Install(g.opts.Config, targets, g.restore.WithRevocations(g.engine.Snapshot().Settings)) // the damage may hide some
	return nil
}

// recordStart records a restore and the configuration, and signs them.
func (g *Gateway) recordStart() error {
	if err := g.restore.Record(g.engine); err != nil {
		return err
	}
	if err := g.settings.RecordConfig(); err != nil {
		return err
	}
	if latest, err := g.checkpoints.Sign(); latest.Note == "" { // with an older one, maintain tries again
		return err
	}
	return nil
}

// maintain does the periodic work that is kept off the path of a call. With nothing changed it
// touches no file.
func (g *Gateway) maintain() {
	g.sessions.WatchLastRun(g.ctx)
	var logged error
	for round := 1; clock.Sleep(g.ctx, maintainEvery); round++ {
		g.engine.WithdrawHungUp()
		if round%saveUseEvery == 0 {
			g.saveLastUse()
		}
		var err error
		if round%checkpointEvery == 0 && !g.engine.ControlDamaged() {
			err = g.sessions.EndDead(g.ctx)
			_, signErr := g.checkpoints.Sign()
			err = cmp.Or(err, signErr)
		}
		if err = cmp.Or(g.engine.FreeMemory(), err); err != nil && (logged == nil || err.Error() != logged.Error()) {
			g.opts.Logger.Error("maintenance failed and will be tried again", "error", err)
			logged = err
		}
	}
}

// Reload puts a new configuration in force, or refuses it and keeps the old one. When it returns,
// no ticket that the new one would treat otherwise is sent, and the lanes in memory have cancelled theirs.
func (g *Gateway) Reload(_ context.Context, cfg *config.Config) error {
	targets, err := g.opts.Connect(cfg, g.Vault)
	if err != nil {
		return err
	}
	defer g.eraser.Reloaded()
	return g.settings.Reload(cfg, targets)
}

// Shutdown stops taking and sending calls, and returns once those in flight have ended or ctx has.
// Then requests stop waiting and get their tickets as they stand.
func (g *Gateway) Shutdown(ctx context.Context) { g.engine.Shutdown(ctx) }

// Close breaks off the calls still in flight, which become unknown, and signs a last checkpoint.
// The store stays open.
func (g *Gateway) Close() error {
	defer g.release()
	g.cancel()
	g.engine.Stop()
	g.saveLastUse()
	var err error
	if !g.engine.ControlDamaged() {
		_, err = g.checkpoints.Sign()
	}
	return errors.Join(err, g.engine.FlushIndex())
}

// release closes the parts that are open.
func (g *Gateway) release() {
	g.cancel()
	if g.engine != nil {
		g.engine.Close()
	}
	if g.index != nil {
		g.index.Close()
	}
	if g.mark != nil {
		_ = g.mark.Close() // the last checkpoint has synced it
	}
}

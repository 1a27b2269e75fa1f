package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/index"
)

const (
	upkeepEvery     = time.Second
	checkpointEvery = 2 // rounds of upkeep
)

// Start brings the index up to date, checks the log, takes up what the last run left open and
// returns a gateway that takes calls. Nothing that was dispatched before is sent again by it, save
// as a recorded retry.
func Start(ctx context.Context, o Options) (*Gateway, error) {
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
	span := context.Background()
	if o.Lease != nil {
		span = o.Lease.Context()
	}
	g := &Gateway{parts: o, sessions: newLiveSessions(), life: newLifetime(span)}
	g.waits, g.runners.byName = newLifetime(g.life), map[string]*runner{}
	g.regime.Store(new(regime))
	g.slots = newSlots(func() *config.Limits { return &g.Config().Limits }, func(lane string) { _ = g.do(g.life, lane, new(order)) })

	note, signer, err := o.Store.LoadCheckpoint()
	if err = cmp.Or(err, g.checkKeys(ctx, signer)); err != nil {
		return nil, err
	}
	if g.index, err = index.Open(o.IndexPath, o.Store, o.Store.LogID(), &o.Keys.ReadingKey); err != nil {
		return nil, err
	}
	g.index.Life = g.life
	g.index.OnRebuild = func(cause error) { o.Logger.Warn("the index is rebuilt from the log", "why", cause) }
	if err = g.load(ctx, note); err == nil {
		err = g.takeUp()
	}
	if err != nil {
		g.shutDown()
		return nil, err
	}
	g.chores.start(g.upkeep)
	return g, nil
}

// load reads the state, and writes nothing to the log.
func (g *Gateway) load(ctx context.Context, note []byte) error {
	err := g.index.CatchUp(ctx, index.CatchUpOptions{Progress: func(done uint64) {
		g.parts.Logger.Info("rebuilding the index from the log", "events", done)
	}})
	if err != nil {
		return fmt.Errorf("bring the index up to date: %w", err)
	}
	g.index.OnDamage = func(fault *events.DamageError) { g.stop(fault.Lane, fault) }
	g.ids.Pass(g.index.Through())
	g.callers.recallUntil = g.index.Through().Timestamp().Add(joinWindow)
	if g.control, err = g.runner(ctx, events.ControlLane); err != nil {
		return err
	}
	g.epoch = max(1, g.control.lane().Epoch)
	settings, err := g.index.Settings(ctx)
	if err = cmp.Or(g.stopIfDamaged(err), g.checkSigned(ctx, note), g.inspect(ctx, events.ControlLane), g.noteUnsigned(ctx)); err != nil {
		return err
	}
	if g.parts.Lease != nil && g.controlIsSound() {
		g.epoch = g.control.lane().Epoch + 1 // configure records it before any lane is served
	}
	reach, err := g.parts.Connect(g.parts.Config, g.Vault)
	if err != nil {
		return err
	}
	g.enact(g.parts.Config, reach, settings)
	if err := g.loadActive(ctx); err != nil {
		return err
	}
	inspected := make(chan struct{})
	g.chores.start(func() { g.inspectIdle(inspected) })
	<-inspected
	return nil
}

// takeUp records the configuration and what the last run left in flight, and starts sending.
func (g *Gateway) takeUp() error {
	if g.controlIsSound() {
		if g.parts.Restored {
			if err := g.takeOverBackup(); err != nil {
				return err
			}
		}
		if err := g.control.do(&order{decide: func(d *draft) error { return g.configure(d, g.parts.Config) }}); err != nil {
			return err
		}
		if _, err := g.checkpoint(); err != nil && g.checkpoints.latest.Note == "" {
			return err
		}
	}
	_ = g.eachLane(func(r *runner) error { r.resume(); return nil })
	g.sending.Store(true)
	g.rouse()
	return nil
}

// upkeep does what is kept off the path of a call. With nothing changed it touches no file.
func (g *Gateway) upkeep() {
	g.watchEarlierSessions()
	var failing error
	for round := 1; g.life.sleep(upkeepEvery); round++ {
		g.withdrawDeserted()
		var err error
		if round%checkpointEvery == 0 && g.controlIsSound() {
			err = g.endDeadSessions()
			_, signErr := g.checkpoint()
			err = cmp.Or(err, signErr)
		}
		if flushErr := g.flush(); flushErr == nil {
			g.recent.age()
			g.retireIdle()
		} else {
			err = flushErr
		}
		if err != nil && (failing == nil || err.Error() != failing.Error()) {
			g.parts.Logger.Error("upkeep failed and will be tried again", "error", err)
			failing = err
		}
	}
}

// flush makes the index hold every event that was acknowledged before the call.
func (g *Gateway) flush() error {
	if g.index.Dirty() {
		g.commits.Lock()
		inDoubt := g.doubts.Load() > 0 // such an append may yet turn up, with ids below later ones
		if !inDoubt {
			g.index.Cut()
		}
		g.commits.Unlock()
		if inDoubt {
			return errors.New("an append is in doubt")
		}
	}
	return g.index.Write()
}

// Drain stops taking and sending calls, and returns once those in flight have ended or ctx has.
// Then calls stop waiting and get their tickets as they stand.
func (g *Gateway) Drain(ctx context.Context) {
	g.commits.Lock()
	g.sending.Store(false)
	g.commits.Unlock()
	defer g.waits.end()
	ended := make(chan struct{})
	go func() {
		g.sends.wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// Close breaks off the calls still in flight, which become unknown, and signs a last checkpoint.
// The store stays open.
func (g *Gateway) Close() error {
	g.life.end()
	g.Drain(context.Background())
	g.chores.wait()
	defer g.shutDown()
	var err error
	if g.controlIsSound() {
		_, err = g.checkpoint()
	}
	return errors.Join(err, g.flush())
}

func (g *Gateway) shutDown() {
	g.life.end()
	g.chores.wait()
	g.commits.Lock()
	g.closed = true
	g.commits.Unlock()
	if reach := g.regime.Load().channels; reach != nil {
		reach.Close()
	}
	g.index.Close()
}

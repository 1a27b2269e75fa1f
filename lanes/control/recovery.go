package control

import (
	"context"
	"math"
	"net/http"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Recovery brings lanes back into service after damage.
type Recovery struct {
	Engine      *engine.Engine
	Log         events.Log
	Index       *index.Index
	Settings    *Settings
	Checkpoints *Checkpoints
	Restore     *Restore
}

// Recover starts a damaged lane again from its last sound record, and refuses a lane that is not damaged.
func (r Recovery) Recover(ctx context.Context, lane string, c lanes.Recover) error {
	r.Settings.mu.Lock()
	defer r.Settings.mu.Unlock()
	// All of the lane is read, because an audit may have found damage that lies deeper than a start looks.
	if err := r.Engine.StopIfDamaged(r.Index.CheckTail(ctx, lane, math.MaxUint64)); err != nil {
		return problem.Unreadable(err)
	}
	var err error
	switch {
	case r.Engine.Damage(lane) == "":
		return api.Errorf(http.StatusConflict, "lane %s is not damaged; if an unknown ticket holds it, resolve that", lane)
	case lane == events.ControlLane:
		if err = r.recoverControl(ctx, c); err == nil {
			err = r.Restore.Record(r.Engine)
		}
	case r.Engine.ControlDamaged():
		return api.Errorf(http.StatusConflict, "the control lane is damaged too; recover %s first", events.ControlLane)
	default:
		err = r.Engine.Recover(ctx, lane, c)
	}
	if err == nil { // an auditor accepts a gap only if a checkpoint covers it
		_, err = r.Checkpoints.Sign()
	}
	if err != nil {
		return problem.Unreadable(err)
	}
	r.Engine.SyncLanes()
	return nil
}

// recoverControl also takes the settings from what is left of the control lane, and records again
// what the lost part may have said of lanes and revocations.
func (r Recovery) recoverControl(ctx context.Context, c lanes.Recover) error {
	c.LastPosition = r.Checkpoints.signedAtStart
	if err := r.Engine.Recover(ctx, events.ControlLane, c); err != nil {
		return err
	}
	before := r.Engine.Snapshot()
	settings, err := r.Index.Settings(ctx)
	if err != nil {
		return err
	}
	stored, err := r.Log.Lanes(ctx, events.ID{})
	if err != nil {
		return err
	}
	for _, lane := range stored {
		if lane != events.ControlLane {
			r.Checkpoints.MarkUnsigned(r.Index.Head(lane))
			r.Engine.Post(events.ControlLane, engine.Registration(lane))
		}
	}
	return r.Engine.DoControl(&engine.Request{
		Decide: func(tx *engine.Tx) error {
			for _, note := range lostRevocations(before, before.Settings, settings) {
				tx.Try(note)
				settings = settings.After(tx.LastEvent())
			}
			return nil
		},
		OnCommit: func() {
			current := r.Engine.Snapshot()
			r.Engine.Install(current.Config, current.Channels, settings)
		},
	})
}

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
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Recovery brings lanes back into service after damage or a restore.
type Recovery struct {
	Engine      *engine.Engine
	Log         events.Log
	Index       *index.Index
	Settings    *Settings
	Checkpoints *Checkpoints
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
		err = r.recoverControl(ctx, c)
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
			for _, note := range lostRevocations(before, settings) {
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

// lostRevocations returns those that could still be read before the recovery gave up their records.
func lostRevocations(before *engine.Snapshot, left projections.Settings) (notes []lanes.Note) {
	for _, token := range before.Config.Tokens {
		if before.Settings.RevokedTokens[token.SHA256] && !left.RevokedTokens[token.SHA256] {
			notes = append(notes, lanes.Note{By: engine.Self, Kind: events.TokenRevoked, Body: events.Body{Token: &token}})
		}
	}
	for session := range before.Settings.RevokedSessions {
		if !left.RevokedSessions[session] {
			notes = append(notes, lanes.Note{By: engine.Self, Kind: events.SessionRevoked, Body: events.Body{Session: session}})
		}
	}
	return notes
}

// AfterRestore pauses a gateway whose log comes from a backup, and treats each ticket that was open
// in the backup as possibly sent since.
func (r Recovery) AfterRestore() error {
	if err := r.Engine.DoControl(engine.Command(lanes.Note{By: engine.Self, Kind: events.Restored})); err != nil {
		return err
	}
	return r.Engine.RecoverActive(lanes.Recover{By: engine.Self, Reason: "restored from a backup"})
}

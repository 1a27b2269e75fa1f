package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Recover starts a damaged lane again from its last sound record. Its open tickets become unknown.
// Recovering the control lane also ends the tokens created at run time and leaves the gateway paused.
func (g *Gateway) Recover(ctx context.Context, who Caller, lane string, r api.Recovery) (api.Lane, error) {
	_, err := g.allow(who, access.Recover)
	if err = cmp.Or(err, g.checkExists(lane), g.requireReason(who, r.Reason, "a recovery")); err != nil {
		return api.Lane{}, err
	}
	g.setting.Lock()
	defer g.setting.Unlock()
	// All of the lane is read, because an audit may have found damage that lies deeper than a start looks.
	if err := g.stopIfDamaged(g.index.CheckTail(ctx, lane, math.MaxUint64)); err != nil {
		return api.Lane{}, unreadable(err)
	}
	switch {
	case g.damageOf(lane) == "":
		return api.Lane{}, api.Errorf(http.StatusConflict, "lane %s is not damaged; if an unknown ticket holds it, resolve that", lane)
	case lane != events.ControlLane && !g.controlIsSound():
		return api.Lane{}, api.Errorf(http.StatusConflict, "the control lane is damaged too; recover %s first", events.ControlLane)
	}
	err = g.recoverLane(ctx, lane, lanes.Recover{By: who.actor(), Reason: r.Reason, LastTicket: r.LastTicket})
	if err == nil && lane == events.ControlLane {
		err = g.rebuildControl(ctx)
	}
	if err == nil { // an auditor believes a gap only under a signature
		_, err = g.checkpoint()
	}
	if err != nil {
		return api.Lane{}, unreadable(err)
	}
	g.rouse()
	runner, err := g.runner(ctx, lane)
	if err != nil {
		return api.Lane{}, err
	}
	return g.summary(runner.lane()), nil
}

func (g *Gateway) recoverLane(ctx context.Context, lane string, c lanes.Recover) error {
	if err := g.flush(); err != nil {
		return err
	}
	sound, err := g.survey(ctx, lane, &c)
	if err != nil {
		return err
	}
	stored, err := g.parts.Store.Head(ctx, lane)
	if err != nil {
		return err
	}
	c.LastPosition = max(c.LastPosition, stored.Position)
	err = g.do(ctx, lane, &order{recovery: true, decide: func(d *draft) error {
		d.after, d.lane, d.head = stored.Position, sound.Lane.Copy(), sound.Head
		return d.do(c)
	}})
	return cmp.Or(err, g.flush())
}

// survey replays a lane as far as it is sound, and raises the recovery's numbers above all that
// the lane is known to have used.
func (g *Gateway) survey(ctx context.Context, lane string, c *lanes.Recover) (*projections.Replay, error) {
	mark := g.index.Mark(lane)
	position, ticket, known := mark.Position, mark.LastTicket, mark.Position
	sound := projections.NewReplay(g.parts.Store.LogID(), lane)
	for record, err := range g.parts.Store.Read(ctx, lane, 1) {
		if _, ok := errors.AsType[*events.DamageError](err); ok {
			sound.Fail(err)
			continue
		} else if err != nil {
			return nil, err
		}
		sound.Add(&record, &g.parts.Keys.ReadingKey)
		g.ids.Pass(record.ID)
		known = max(known, record.Position)
		if record.Kind == events.Accepted && record.Position > position {
			position, ticket = record.Position, max(ticket, record.Ticket)
		}
	}
	if found := g.index.Damage(lane); found != nil {
		known = max(known, found.Known)
	}
	if lane == events.ControlLane {
		c.LastPosition = max(known, g.signedAtStart)
		return sound, nil
	}
	// Any position after the last one accounted for may have held an acceptance.
	c.LastPosition, c.LastTicket = known, max(c.LastTicket, ticket+known-position)
	return sound, nil
}

// rebuildControl takes the settings from what is left of the control lane, and records again what
// the lost part may have said of the other lanes.
func (g *Gateway) rebuildControl(ctx context.Context) error {
	before := g.regime.Load()
	settings, err := g.index.Settings(ctx)
	if err != nil {
		return err
	}
	stored, err := g.parts.Store.Lanes(ctx, events.ID{})
	if err != nil {
		return err
	}
	for _, lane := range stored {
		if lane != events.ControlLane {
			g.checkpoints.note(g.index.Head(lane))
			g.control.post(command(registration(lane)))
		}
	}
	var revoked []*events.Event
	return g.control.do(&order{
		decide: func(d *draft) error {
			for _, note := range lostRevocations(before, settings) {
				d.offer(note)
				revoked = append(revoked, d.steps[len(d.steps)-1].Event)
			}
			return nil
		},
		then: func() {
			for _, e := range revoked {
				settings = settings.After(e)
			}
			now := g.regime.Load()
			g.enact(now.config, now.channels, settings)
		},
	})
}

// lostRevocations returns those that could still be read before the recovery gave up their records.
func lostRevocations(before *regime, left projections.Settings) (notes []lanes.Note) {
	for _, token := range before.config.Tokens {
		if before.settings.RevokedTokens[token.SHA256] && !left.RevokedTokens[token.SHA256] {
			notes = append(notes, lanes.Note{By: gatewayActor, Kind: events.TokenRevoked, Body: events.Body{Token: &token}})
		}
	}
	for session := range before.settings.RevokedSessions {
		if !left.RevokedSessions[session] {
			notes = append(notes, lanes.Note{By: gatewayActor, Kind: events.SessionRevoked, Body: events.Body{Session: session}})
		}
	}
	return notes
}

// takeOverBackup pauses a restored gateway, and treats each ticket that was open in the backup as
// possibly sent since.
func (g *Gateway) takeOverBackup() error {
	if err := g.control.do(command(lanes.Note{By: gatewayActor, Kind: events.Restored})); err != nil {
		return err
	}
	recovery := lanes.Recover{By: gatewayActor, Reason: "restored from a backup"}
	return g.eachLane(func(r *runner) error {
		if l := r.lane(); l.Len()+len(l.Grants) == 0 || g.damageOf(r.name) != "" {
			return nil
		}
		return r.do(&order{recovery: true, decide: func(d *draft) error { return d.do(recovery) }})
	})
}

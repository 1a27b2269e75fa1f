package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Pause stops a lane or, given "", the whole gateway from sending. Tickets are still accepted and
// decided, and calls in flight run to their end. Nothing is dispatched after it returns.
func (g *Gateway) Pause(ctx context.Context, who Caller, lane string, r api.Reasoned) error {
	return g.setPause(ctx, who, lane, true, r.Reason)
}

// Resume undoes Pause.
func (g *Gateway) Resume(ctx context.Context, who Caller, lane string, r api.Reasoned) error {
	return g.setPause(ctx, who, lane, false, r.Reason)
}

func (g *Gateway) setPause(ctx context.Context, who Caller, lane string, paused bool, reason string) error {
	lane = cmp.Or(lane, events.ControlLane)
	_, err := g.authorizeIn(who, g.pauseOperation(lane, paused), lane)
	if err = cmp.Or(err, g.checkReason(who, reason)); err != nil {
		return err
	}
	if err := g.checkResumable(lane); err != nil && !paused {
		return err
	}
	return g.engine.SetPause(ctx, lane, lanes.SetPause{By: who.Actor(), Paused: paused, Reason: reason})
}

func (g *Gateway) pauseOperation(lane string, paused bool) access.Operation {
	switch whole := lane == events.ControlLane; {
	case whole && paused:
		return access.Pause
	case whole && g.engine.Lane(lane).Restored:
		return access.ResumeAfterRestore
	case whole:
		return access.EndPause
	case paused:
		return access.PauseLane
	default:
		return access.ResumeLane
	}
}

// Recover starts a damaged lane again from its last sound record. Its open tickets become unknown.
// Recovering the control lane also ends the tokens created at run time and leaves the gateway paused.
func (g *Gateway) Recover(ctx context.Context, who Caller, lane string, r api.Recovery) (api.Lane, error) {
	_, err := g.authorizeIn(who, access.Recover, lane)
	if err = cmp.Or(err, g.requireReason(who, r.Reason, "a recovery needs a reason; say what you checked")); err != nil {
		return api.Lane{}, err
	}
	if err := g.recovery.Recover(ctx, lane, lanes.Recover{By: who.Actor(), Reason: r.Reason, LastTicket: r.LastTicket}); err != nil {
		return api.Lane{}, err
	}
	l, err := g.engine.LoadLane(ctx, lane)
	if err != nil {
		return api.Lane{}, err
	}
	return g.engine.Summary(l), nil
}

// Lanes lists the caller's lanes by name.
func (g *Gateway) Lanes(_ context.Context, who Caller, page api.Page) (api.Lanes, error) {
	id, err := g.authorize(who, access.Lanes)
	if err != nil {
		return api.Lanes{}, err
	}
	result := g.freshIndex().Lanes(id.View, page)
	for i, indexed := range result.Lanes {
		if l := g.engine.Lane(indexed.Lane); l != nil {
			result.Lanes[i] = g.engine.Summary(l)
		}
	}
	isControl := func(l api.Lane) bool { return l.Lane == events.ControlLane }
	if page.Cursor == "" && id.View.AllLanes() && g.engine.ControlDamaged() && !slices.ContainsFunc(result.Lanes, isControl) {
		result.Lanes = slices.Insert(result.Lanes, 0, g.engine.Summary(g.engine.Lane(events.ControlLane)))
	}
	return result, nil
}

// ActiveLanes lists the lanes that have open tickets, or are paused or damaged.
func (g *Gateway) ActiveLanes(_ context.Context, who Caller) ([]api.Lane, error) {
	id, err := g.authorize(who, access.Lanes)
	if err != nil {
		return nil, err
	}
	active := []api.Lane{}
	for l := range g.engine.LanesIn(id.View, "") {
		if l.Open > 0 || l.Paused && l.Lane != events.ControlLane || l.Damage != "" {
			active = append(active, l)
		}
	}
	return active, nil
}

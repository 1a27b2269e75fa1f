package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// gatewayActor stands behind what the gateway records by itself.
var gatewayActor = lanes.Actor{Via: lanes.ViaGateway}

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
	_, err := g.allow(who, g.pauseOperation(lane, paused))
	if err = cmp.Or(err, g.checkExists(lane), g.checkReason(who, reason)); err != nil {
		return err
	}
	err = g.do(ctx, lane, command(lanes.SetPause{By: who.actor(), Paused: paused, Reason: reason}))
	if lane == events.ControlLane {
		g.rouse()
	} else if reads := g.runners.get(events.ReadLanePrefix + lane); reads != nil && reads.lane() != nil {
		_ = reads.do(new(order)) // for its claimed reads; as in rouse, a lane that cannot commit sends nothing
	}
	return err
}

// claimPaused reports whether a ticket is a claimed read that a pause holds back. If the claim is
// false, the call is a write that belongs in its target's lane.
func (g *Gateway) claimPaused(t *lanes.Ticket) bool {
	a := t.Admission()
	if !a.Policy.ReadClaimed {
		return false
	}
	r := g.runners.get(a.Call.Target) // a paused lane stays in memory
	return r != nil && r.lane() != nil && r.lane().Paused
}

func (g *Gateway) pauseOperation(lane string, paused bool) access.Operation {
	switch whole := lane == events.ControlLane; {
	case whole && paused:
		return access.Pause
	case whole:
		return access.EndPause
	case paused:
		return access.PauseLane
	default:
		return access.ResumeLane
	}
}

// register records a lane in the control lane, before the lane's first ticket.
func (g *Gateway) register(ctx context.Context, lane string) error {
	r, err := g.runner(ctx, lane)
	if err != nil {
		return err
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if !r.registered {
		err = g.control.do(command(registration(lane)))
		r.registered = err == nil
	}
	return err
}

func registration(lane string) lanes.Note {
	return lanes.Note{By: gatewayActor, Kind: events.LaneRegistered, Public: []byte(lane)}
}

// Reload puts a new configuration in force, or refuses it and keeps the old one. When it returns,
// every lane has cancelled the unsent tickets that the new one would treat otherwise.
func (g *Gateway) Reload(_ context.Context, cfg *config.Config) error {
	reach, err := g.parts.Connect(cfg, g.Vault)
	if err != nil {
		return err
	}
	unused := reach
	err = g.control.do(&order{
		alone:  true, // so that nothing is dispatched between the check and the change
		decide: func(d *draft) error { return g.configure(d, cfg) },
		then: func() {
			now := g.regime.Load()
			unused = now.channels
			g.enact(cfg, reach, now.settings)
		},
	})
	if err == nil {
		g.rouse()
	}
	unused.Close()
	return err
}

// configure records a configuration, unless it would move a call that may be under way to another
// lane, where a later call could overtake it.
func (g *Gateway) configure(d *draft, cfg *config.Config) error {
	var moved []string
	for _, r := range g.runners.active(func(r *runner) bool { return r.lane().Head() != nil }) {
		for t := range r.lane().Tickets(0) {
			if t.State.Unsent() {
				break
			}
			if !staysInLane(cfg, t) {
				moved = append(moved, api.Ref{Lane: r.name, Ticket: t.Number}.String())
			}
		}
	}
	if len(moved) > 0 {
		return api.Errorf(http.StatusConflict, "the configuration would move %s, dispatched or unknown, to another lane or target; "+
			"keep the old one until that has ended or been resolved", strings.Join(moved, ", "))
	}
	if err := revokeOrphans(d, registry(cfg, d.regime.settings)); err != nil {
		return err
	}
	if d.regime.settings.Config == cfg.SHA256 && d.lane.Epoch == g.epoch {
		return nil
	}
	return d.do(lanes.Note{By: gatewayActor, Kind: events.Configured, Body: events.Body{Config: cfg.SHA256}})
}

// staysInLane reports whether a repeat of the ticket's call would wait behind it, or be denied. Any
// other refusal, such as for a renamed target, leaves open where the resource's next call goes.
func staysInLane(cfg *config.Config, t *lanes.Ticket) bool {
	plan, err := cfg.Reroute(t.Admission())
	_, denied := errors.AsType[*config.Denial](err)
	return denied || err == nil && plan.Lane == t.Accepted.Lane
}

// set records the setting that body makes, which sees every earlier one. It returns once
// every lane has taken the setting in.
func (g *Gateway) set(who Caller, op access.Operation, kind events.Kind, body func(*regime) (events.Body, error)) error {
	if _, err := g.allow(who, op); err != nil {
		return err
	}
	g.setting.Lock()
	defer g.setting.Unlock()
	err := g.control.do(&order{decide: func(d *draft) error {
		if _, err := g.allow(who, op); err != nil { // the setting before this one may have revoked the caller
			return err
		}
		b, err := body(d.regime)
		if err = cmp.Or(err, g.refuseTokens(who, &b)); err != nil {
			return err
		}
		if err := d.do(lanes.Note{By: who.actor(), Kind: kind, Body: b}); err != nil {
			return err
		}
		return revokeOrphans(d, registry(d.regime.config, d.regime.settings.After(d.steps[len(d.steps)-1].Event)))
	}})
	if err == nil {
		g.rouse()
	}
	return err
}

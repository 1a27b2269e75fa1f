package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Drain stops new sends, and then waits like DrainStatus. Calls still get tickets and decisions. The
// drain lasts until EndDrain, or for as long as this gateway runs.
func (g *Gateway) Drain(ctx context.Context, who Caller, r api.DrainRequest, wait time.Duration) (api.Drain, error) {
	if err := g.Authorize(who, access.Drain); err != nil {
		return api.Drain{}, err
	}
	// A standby passes its clients on to the active node, whose drain the standby's restart would not end.
	if g.opts.Node != "" && r.Node != "" && r.Node != g.opts.Node {
		return g.DrainStatus(ctx, who, 0)
	}
	if g.engine.StartDrain() {
		g.opts.Logger.Info("draining; nothing new is sent until a restart or `inturn drain --undo`", "by", who.Name)
	}
	return g.DrainStatus(ctx, who, wait)
}

// DrainStatus says how far a drain has come, as soon as nothing is in flight or when wait is over.
func (g *Gateway) DrainStatus(ctx context.Context, who Caller, wait time.Duration) (api.Drain, error) {
	if err := g.Authorize(who, access.DrainStatus); err != nil {
		return api.Drain{}, err
	}
	waiting, done := context.WithTimeout(ctx, min(wait, api.MaxWait))
	defer done()
	g.engine.AwaitIdle(waiting)
	if err := g.Authorize(who, access.DrainStatus); err != nil { // the token or the lease may have ended meanwhile
		return api.Drain{}, err
	}
	status := api.Drain{Draining: g.engine.Draining(), Node: g.opts.Node}
	if status.Drained = status.Draining && g.engine.Idle(); !status.Drained {
		status.InFlight, status.More = g.engine.InFlight(api.MaxInFlightListed)
	}
	return status, nil
}

// EndDrain lets the gateway send again. It leaves a pause as it is.
func (g *Gateway) EndDrain(_ context.Context, who Caller) error {
	if err := g.Authorize(who, access.EndDrain); err != nil {
		return err
	}
	if g.engine.EndDrain() {
		g.opts.Logger.Info("the drain is undone", "by", who.Name)
	}
	return nil
}

// checkResumable refuses to resume a gateway that only a drain holds back, since that would do nothing.
func (g *Gateway) checkResumable(lane string) error {
	if lane == events.ControlLane && g.engine.Draining() && !g.engine.Lane(lane).Paused {
		return api.Errorf(http.StatusConflict, "the gateway is not paused but drained for a restart; restart it, or have an admin run `inturn drain --undo`")
	}
	return nil
}

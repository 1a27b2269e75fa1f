package gateway

import (
	"context"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Status says who the caller is and whether the gateway sends.
func (g *Gateway) Status(_ context.Context, who Caller) (api.Status, error) {
	id, err := g.authorize(who, access.Status)
	if err != nil {
		return api.Status{}, err
	}
	return api.Status{
		Name: id.Name, Role: id.Role, Roles: id.Roles, Groups: id.Groups, Lanes: id.View.Limit(),
		Paused: g.engine.Lane(events.ControlLane).Paused, Draining: g.engine.Draining(), Damage: g.engine.Damage(events.ControlLane),
	}, nil
}

// Stats is the gateway's state in figures.
type Stats struct {
	Open                             map[api.State]int
	HeldLanes, DamagedLanes, Waiters int
	OldestHead                       time.Duration // since the oldest head of a lane was accepted
	Paused                           bool
}

// Stats counts what is open.
func (g *Gateway) Stats() Stats {
	stats, now := Stats{Open: map[api.State]int{}, Waiters: g.quota.Waiting(), Paused: g.engine.Halted()}, g.opts.Now()
	for view, l := range g.engine.LanesIn(access.Everything(), "") {
		if l == nil { // its tickets have been pending since they were accepted
			stats.Open[view.HeadState] += view.Open
			stats.OldestHead = max(stats.OldestHead, now.Sub(view.HeadSince))
			continue
		}
		for t := range l.Tickets(0) {
			stats.Open[t.State]++
		}
		if head := l.Head(); head != nil {
			stats.OldestHead = max(stats.OldestHead, now.Sub(head.Accepted.Time))
		}
		if view.Held {
			stats.HeldLanes++
		}
		if view.Damage != "" {
			stats.DamagedLanes++
		}
	}
	return stats
}

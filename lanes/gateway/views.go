package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// Status says who the caller is and whether the gateway sends.
func (g *Gateway) Status(_ context.Context, who Caller) (api.Status, error) {
	id, err := g.allow(who, access.Status)
	if err != nil {
		return api.Status{}, err
	}
	return api.Status{Name: id.Name, Role: id.Role, Roles: id.Roles, Paused: g.control.lane().Paused, Damage: g.damageOf(events.ControlLane)}, nil
}

// Cards lists the open tickets of one lane or, given "", of all. It shows every acknowledged change.
func (g *Gateway) Cards(ctx context.Context, who Caller, lane string, page api.Page) (api.Cards, error) {
	if err := g.allowView(who, access.Cards, lane); err != nil {
		return api.Cards{}, err
	}
	if err := holdAnswer(ctx, who.identity); err != nil {
		return api.Cards{}, err
	}
	after, _ := api.ParseRef(page.Cursor) // projections.Cards refuses a bad one
	return projections.Cards(func(yield func(*lanes.Lane) bool) {
		for r := range g.runners.from(cmp.Or(lane, after.Lane)) {
			if lane != "" && r.name != lane || !yield(r.lane()) {
				return
			}
		}
	}, page, g.stopped())
}

// Shown tells the gateway that a door has delivered cards to a reviewer. It does not wait, and
// it records nothing of one who cannot decide them.
func (g *Gateway) Shown(who Caller, cards ...api.Ticket) {
	if _, err := g.allow(who, access.Approve); err != nil {
		return
	}
	last := map[string]uint64{}
	for i := range cards {
		if card := &cards[i]; card.State == lanes.Pending {
			last[card.Lane] = max(last[card.Lane], card.Ticket)
		}
	}
	for lane, ticket := range last {
		if r := g.runners.get(lane); r != nil && r.lane() != nil && r.lane().Shown < ticket {
			r.post(command(lanes.Show{By: who.actor(), UpTo: ticket}))
		}
	}
}

// Lanes lists every lane by name.
func (g *Gateway) Lanes(_ context.Context, who Caller, page api.Page) (api.Lanes, error) {
	if err := g.allowIndexed(who, access.Lanes, ""); err != nil {
		return api.Lanes{}, err
	}
	list := g.index.Lanes(page)
	for i, indexed := range list.Lanes {
		if r := g.runners.get(indexed.Lane); r != nil && r.lane() != nil {
			list.Lanes[i] = g.summary(r.lane())
		}
	}
	isControl := func(l api.Lane) bool { return l.Lane == events.ControlLane }
	if page.Cursor == "" && !g.controlIsSound() && !slices.ContainsFunc(list.Lanes, isControl) {
		list.Lanes = slices.Insert(list.Lanes, 0, g.summary(g.control.lane()))
	}
	return list, nil
}

// ActiveLanes lists the lanes that have open tickets, or are paused or damaged.
func (g *Gateway) ActiveLanes(_ context.Context, who Caller) ([]api.Lane, error) {
	if err := g.allowView(who, access.Lanes, ""); err != nil {
		return nil, err
	}
	list := []api.Lane{}
	for _, r := range g.runners.active(func(r *runner) bool {
		return r.lane().Len() > 0 || r.lane().Paused && r != g.control || g.damageOf(r.name) != ""
	}) {
		list = append(list, g.summary(r.lane()))
	}
	return list, nil
}

func (g *Gateway) summary(l *lanes.Lane) api.Lane {
	view := projections.Lane(l)
	view.Damage = g.damageOf(l.Name)
	return view
}

// Activity lists events in the order in which they were appended.
func (g *Gateway) Activity(ctx context.Context, who Caller, q api.ActivityQuery) (api.Activity, error) {
	if err := g.allowIndexed(who, access.Activity, q.Lane); err != nil {
		return api.Activity{}, err
	}
	if err := holdAnswer(ctx, who.identity); err != nil {
		return api.Activity{}, err
	}
	page, err := g.index.Activity(ctx, q)
	return page, unreadable(err)
}

// Sessions lists agent processes with their calls and grants, the newest first.
func (g *Gateway) Sessions(ctx context.Context, who Caller, page api.Page) (api.Sessions, error) {
	if err := g.allowIndexed(who, access.Sessions, ""); err != nil {
		return api.Sessions{}, err
	}
	list, err := g.index.Sessions(ctx, page)
	return list, unreadable(err)
}

func (g *Gateway) allowView(who Caller, op access.Operation, lane string) error {
	if _, err := g.allow(who, op); err != nil || lane == "" {
		return err
	}
	return checkLane(lane)
}

// allowIndexed also brings the index up to date. If it cannot be written, as on a full disk, the
// view trails and still answers.
func (g *Gateway) allowIndexed(who Caller, op access.Operation, lane string) error {
	err := g.allowView(who, op, lane)
	if err == nil {
		_ = g.flush()
	}
	return err
}

func (g *Gateway) checkExists(lane string) error {
	if err := checkLane(lane); err != nil || g.exists(lane) {
		return err
	}
	return api.Errorf(http.StatusNotFound, "there is no lane %s; `inturn lanes` lists them", lane)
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
	stats, now := Stats{Open: map[api.State]int{}, Waiters: g.quota.waiting(), Paused: g.stopped()}, g.now()
	for _, r := range g.runners.loaded() {
		l := r.lane()
		for t := range l.Tickets(0) {
			stats.Open[t.State]++
		}
		if head := l.Head(); head != nil {
			stats.OldestHead = max(stats.OldestHead, now.Sub(head.Accepted.Time))
		}
		view := g.summary(l)
		if view.Held {
			stats.HeldLanes++
		}
		if view.Damage != "" {
			stats.DamagedLanes++
		}
	}
	return stats
}

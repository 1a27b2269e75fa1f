package gateway

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/feed"
)

// Cards lists the open tickets of one lane or, given "", of all. It shows every acknowledged change.
func (g *Gateway) Cards(ctx context.Context, who Caller, lane string, page api.Page) (api.Cards, error) {
	id, err := g.authorize(who, access.Cards)
	if err = cmp.Or(err, checkLaneFilter(lane)); err != nil {
		return api.Cards{}, err
	}
	if err := g.unread.HoldAnswer(ctx, &id.Token); err != nil {
		return api.Cards{}, err
	}
	after, _ := api.ParseRef(page.Cursor) // projections.Cards refuses a bad one
	var unreadable error
	list, err := projections.Cards(id.View, func(yield func(*lanes.Lane) bool) {
		for summary, l := range g.engine.LanesIn(id.View, cmp.Or(lane, after.Lane)) {
			if lane != "" && summary.Lane != lane {
				return
			}
			if l == nil {
				l, unreadable = g.engine.LoadLane(ctx, summary.Lane)
			}
			if unreadable != nil || !yield(l) {
				return
			}
		}
	}, page, func(l *lanes.Lane, t *lanes.Ticket) api.Ticket { return g.card(id, l, t) })
	return list, cmp.Or(err, unreadable)
}

// card returns as much of a ticket as a caller may see. A pending one says if a budget holds it, or if
// too few are left who could approve it.
func (g *Gateway) card(id *access.Identity, l *lanes.Lane, t *lanes.Ticket) api.Ticket {
	card := projections.Card(id.View, l, t, g.engine.Halted())
	if card.State != lanes.Pending {
		return card
	}
	if !card.Withheld && g.heldByBudget(l, t) {
		card.Note += " It did not fit a budget of its action, so it could not go unreviewed."
	}
	if found := g.identities().Electorate.Count(card.Lane, card.Reviewers, card.Quorum, g.opts.Now()); found < card.Quorum {
		card.QuorumUnreachable = true
		card.Note = fmt.Sprintf("Its quorum cannot be met: it needs %d, and %d can approve it. It will expire unless an operator adds a reviewer.", card.Quorum, found)
	}
	return card
}

func (g *Gateway) heldByBudget(l *lanes.Lane, t *lanes.Ticket) bool {
	snapshot, policy := g.engine.Snapshot(), &t.Admission().Policy
	action := snapshot.Config.Actions[policy.Action]
	return action != nil && action.Budgets != nil && (policy.OverBudget || l.JobCovers(t, snapshot.Reviewer, g.opts.Now()))
}

// Shown tells the gateway that a front end has delivered cards to a reviewer. It does not wait, and
// it records nothing of one who cannot decide them.
func (g *Gateway) Shown(who Caller, cards ...api.Ticket) {
	if g.Authorize(who, access.Approve) != nil {
		return
	}
	last := map[string]uint64{}
	for i := range cards {
		if card := &cards[i]; card.State == lanes.Pending && !card.Withheld {
			last[card.Lane] = max(last[card.Lane], card.Ticket)
		}
	}
	for lane, ticket := range last {
		if l := g.engine.Lane(lane); l == nil || l.Shown < ticket {
			g.engine.Post(lane, engine.Command(lanes.Show{By: who.Actor(), UpTo: ticket}))
		}
	}
}

// Watch yields each change to the caller's lanes from now on. It ends with ctx, when the caller is
// revoked or may see something else, when the gateway stops, or when the reader has fallen far
// behind; then list the cards and watch again.
func (g *Gateway) Watch(ctx context.Context, who Caller) (iter.Seq[api.Change], error) {
	id, err := g.authorize(who, access.Changes)
	if err != nil {
		return nil, err
	}
	select {
	case <-g.engine.Closing():
		return nil, problem.ErrStopping
	default:
	}
	subscription := g.feed.Subscribe(id.View)
	stop := context.AfterFunc(ctx, subscription.Close)
	deliver := func(c feed.Change, yield func(api.Change) bool) bool {
		if c.Weight > quota.SmallAnswer {
			release, ok := g.unread.HoldChange(ctx, &id.Token)
			if !ok {
				return false
			}
			defer release()
		}
		subscription.Done(c)
		return yield(g.render(id, c))
	}
	return func(yield func(api.Change) bool) {
		defer subscription.Close()
		defer stop()
		for {
			select {
			case c, ok := <-subscription.Changes():
				if now, err := g.authorize(who, access.Changes); !ok || err != nil || now.Changed() != id.Changed() || !deliver(c, yield) {
					return
				}
			case <-id.Changed():
				return
			case <-g.engine.Closing():
				return
			}
		}
	}, nil
}

func (g *Gateway) render(id *access.Identity, c feed.Change) api.Change {
	if !id.View.HasLane(c.Lane.Name) { // the control lane, of which everyone may know that it sends nothing
		return api.Change{Lane: api.Lane{Lane: c.Lane.Name, Paused: c.Lane.Paused}, Cards: []api.Ticket{}}
	}
	view := api.Change{Lane: g.engine.Summary(c.Lane), Cards: make([]api.Ticket, len(c.Tickets))}
	for i, t := range c.Tickets {
		view.Cards[i] = g.card(id, c.Lane, t)
	}
	return view
}

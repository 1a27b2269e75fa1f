package notices

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// forReceiver returns as much of a notice as a receiver may be told, and false if that is nothing.
func (n notice) forReceiver(cfg *config.Config, receiver *config.Notice) (notice, bool) {
	sight := n.sightOf(cfg, receiver)
	if sight == access.Outline {
		t := &n.ticketSummary
		n.ticketSummary = ticketSummary{
			Ref: t.Ref, Lane: t.Lane, Ticket: t.Ticket, State: t.State, ExpiresAt: t.ExpiresAt, Reviewers: t.Reviewers, URL: t.URL,
			Withheld: true, changedAt: t.changedAt,
		}
	}
	return n, sight != access.Hidden && receiver.Wants(n.kind)
}

// sightOf judges a receiver as a reviewer who has its lanes and no name or, if it lists groups, as a
// member of any of them. Those hear nothing of a card that none of their members decides.
func (n notice) sightOf(cfg *config.Config, receiver *config.Notice) access.Sight {
	sightOf := func(t events.Token) access.Sight { return access.ViewOf(&t).Sight(n.Lane, "", n.Reviewers) }
	sight := sightOf(events.Token{Role: events.Reviewer, Lanes: receiver.Lanes})
	if sight == access.Hidden || receiver.Groups == nil {
		return sight
	}
	sight = access.Hidden
	for _, name := range receiver.Groups {
		g := cfg.Group(name)
		switch sightOf(g.Member()) {
		case access.Whole:
			return access.Whole
		case access.Outline:
			if slices.ContainsFunc(g.Members, func(member string) bool { return events.Reviewers(n.Reviewers).Admit(member, []string{name}) }) {
				sight = access.Outline
			}
		case access.Hidden:
		}
	}
	return sight
}

package config

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// panel is who has to approve a call: quorum different reviewers, from those named if any are.
type panel struct {
	quorum    int
	reviewers []string // sorted
}

func panelOf(p *events.Policy) panel { return panel{p.Quorum, p.Reviewers} }

// unmatchedPanel keeps another spelling of a write from being a way around its action's reviewers.
func (t *Target) unmatchedPanel(m *match) panel {
	least := panelOf(&t.rules.Policy)
	if (m.route == nil || m.unsure) && !t.rules.setsQuorum { // it could be any of the target's writes
		all := pooled(t.routes)
		if least.reviewers == nil {
			least = all
		} else {
			least.quorum = min(all.quorum, len(least.reviewers))
		}
	}
	own := panel{max(m.panel.quorum, least.quorum), m.panel.reviewers}
	if len(own.reviewers) < own.quorum {
		own.reviewers = least.reviewers
	}
	return own
}

// pooled is the panel for a call that could be any one of these writes: their highest quorum, from
// all the reviewers that they name. If those are too few, the quorum is that of an action that names none.
func pooled(routes []*route) panel {
	all := panel{quorum: 1}
	for _, r := range routes {
		if p := &r.action.Policy; !p.Read {
			all.quorum, all.reviewers = max(all.quorum, p.Quorum), append(all.reviewers, p.Reviewers...)
		}
	}
	slices.Sort(all.reviewers)
	if all.reviewers = slices.Compact(all.reviewers); len(all.reviewers) < all.quorum {
		all.reviewers = nil
	}
	return all
}

// and returns the panel that satisfies both p and q, and reports whether there is one.
func (p panel) and(q panel) (panel, bool) {
	if p.reviewers == nil {
		p, q = q, p
	}
	both := panel{max(p.quorum, q.quorum), slices.Clone(p.reviewers)}
	if q.reviewers != nil {
		both.reviewers = slices.DeleteFunc(both.reviewers, func(name string) bool { return !slices.Contains(q.reviewers, name) })
	}
	return both, p.reviewers == nil || len(both.reviewers) >= both.quorum
}

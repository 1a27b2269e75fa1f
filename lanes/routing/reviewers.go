package routing

import (
	"slices"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
)

// approvers is who has to approve a call: quorum different reviewers, from those named if any are.
type approvers struct {
	quorum    int
	reviewers events.Reviewers // sorted
}

func approversOf(p *events.Policy) approvers { return approvers{p.Quorum, p.Reviewers} }

// unmatchedApprovers keeps another spelling of a write from being a way around its action's reviewers.
func (t *Target) unmatchedApprovers(m *match) approvers {
	least := approversOf(&t.Policy)
	if (m.nearest == nil || m.Unclear) && !t.SetsQuorum { // it could be any of the target's writes
		all := approversOfAny(t.Actions)
		if least.reviewers == nil {
			least = all
		} else {
			least.quorum = min(all.quorum, least.reviewers.Most())
		}
	}
	own := approvers{max(m.needs.quorum, least.quorum), m.needs.reviewers}
	if own.reviewers.Most() < own.quorum {
		own.reviewers = least.reviewers
	}
	return own
}

// approversOfAny is who must approve a call that could be any one of these writes: their highest quorum, from
// all the reviewers that they name. If those are too few, the quorum is that of an action that names none.
func approversOfAny(actions []*channels.Action) approvers {
	all := approvers{quorum: 1}
	for _, a := range actions {
		if p := &a.Policy; !p.Read && p.Approval != events.Deny {
			all.quorum, all.reviewers = max(all.quorum, p.Quorum), append(all.reviewers, p.Reviewers...)
		}
	}
	slices.Sort(all.reviewers)
	if all.reviewers = slices.Compact(all.reviewers); all.reviewers.Most() < all.quorum {
		all.reviewers = nil
	}
	return all
}

// and returns who satisfies both p and q, and reports whether anyone does.
func (p approvers) and(q approvers) (approvers, bool) {
	both := approvers{max(p.quorum, q.quorum), p.reviewers.And(q.reviewers)}
	return both, both.reviewers == nil || both.reviewers.Most() >= both.quorum
}

package engine

import (
	"fmt"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// revalidate withdraws the tickets and ends the grants that a new snapshot forbids. If they do not
// all fit in the transaction, the lane sends nothing until a later one has done the rest.
func (tx *Tx) revalidate() {
	if tx.validated = tx.writer.validated == tx.snapshot; tx.validated || tx.writer.engine.ControlDamaged() {
		return
	}
	for t := range tx.lane.Copy().Tickets(0) {
		if tx.full() {
			return
		}
		if t.State != lanes.Unknown && t.Phase == lanes.Idle {
			tx.withdrawIfForbidden(t)
		}
	}
	tx.Try(lanes.EndGrants{By: Self, Reason: "its agent or session was revoked", Where: tx.snapshot.holderRevoked})
	tx.Try(lanes.EndGrants{By: Self, Reason: "a reviewer who gave it was revoked or lost the role review, the lane or the group", Where: tx.giverRevoked})
	tx.validated = true
}

func (tx *Tx) withdrawIfForbidden(t *lanes.Ticket) bool {
	why := tx.snapshot.whyForbidden(t)
	if why != "" {
		tx.Try(lanes.Withdraw{Ticket: t.Number, Reason: why})
	}
	return why != ""
}

// withdrawIfDeniedNow keeps a call that was approved before a freeze from being sent during it.
func (tx *Tx) withdrawIfDeniedNow(t *lanes.Ticket) bool {
	denial := tx.snapshot.Config.DeniedAt(t.Admission(), routing.Origin{Caller: t.Caller(), Time: tx.now})
	if denial != nil {
		tx.Try(lanes.Withdraw{Ticket: t.Number, Reason: "when its turn came, " + denial.Error()})
	}
	return denial != nil
}

// whyForbidden says why a ticket that was accepted earlier may not be sent under s, or gives "".
func (s *Snapshot) whyForbidden(t *lanes.Ticket) string {
	a, agent := t.Admission(), s.Identities.Named(t.Caller())
	if agent == nil || agent.Role != events.Agent {
		return "its agent was revoked"
	}
	if a.Session != nil && s.Settings.RevokedSessions[a.Session.ID] {
		return "its session was revoked"
	}
	revoked := func(vote *events.Event) bool { return s.voterRevoked(vote, a.Policy.Reviewers) }
	if slices.ContainsFunc(t.Votes, revoked) || t.Decision != nil && revoked(t.Decision) {
		return "a reviewer who approved it was revoked or lost the role review, the lane or the group"
	}
	if a.Policy.Tool != "" && a.Policy.ToolDigest != s.Settings.Tools[a.Call.Target].Named(a.Policy.Tool).Digest {
		return "its tool has changed since the call was asked for"
	}
	switch plan, err := s.Config.Reroute(a, routing.Origin{Caller: t.Caller(), Time: t.Accepted.Time}); {
	case err != nil:
		return fmt.Sprintf("the new configuration refuses it: %v", err)
	case plan.Lane != t.Accepted.Lane:
		return "the new configuration puts it in lane " + plan.Lane
	case plan.Call.Destination != a.Call.Destination:
		return "the new configuration changes its destination"
	case routing.Stricter(&plan.Policy, &a.Policy):
		return "the new configuration makes its approval stricter"
	case !routing.Permits(agent.Token, plan.Call.Target, plan.Policy.Action):
		return "its agent may no longer make this call"
	}
	return ""
}

// holderRevoked reports whether a grant's agent or session is revoked.
func (s *Snapshot) holderRevoked(g lanes.Grant) bool {
	return s.Identities.WithPseudonym(g.Agent) == nil || s.Settings.RevokedSessions[g.Session]
}

// giverRevoked reports whether a reviewer who gave a grant may approve no more.
func (tx *Tx) giverRevoked(g lanes.Grant) bool {
	return len(g.Givers) == 0 || slices.ContainsFunc(g.Givers, func(giver events.Pseudonym) bool {
		id := tx.snapshot.Identities.Approver(giver, tx.lane.Name, g.Reviewers)
		return id == nil || id.Unconfirmed
	})
}

// voterRevoked reports whether an approval or endorsement is that of a reviewer who may approve no more.
// That of an unconfirmed one stands, or an outage of the OpenID provider would cancel tickets.
func (s *Snapshot) voterRevoked(vote *events.Event, named events.Reviewers) bool {
	voter := s.Identities.Named(vote.Actor)
	return vote.Actor != "" && (voter == nil || s.Identities.Approver(voter.Pseudonym, vote.Lane, named) == nil)
}

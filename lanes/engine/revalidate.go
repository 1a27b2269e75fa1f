package engine

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/config"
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
	why := s.termsOf(t.Caller()).whyForbidden(t)
	revoked := func(vote *events.Event) bool { return s.voterRevoked(vote, t.Admission().Policy.Reviewers) }
	if why == "" && (slices.ContainsFunc(t.Votes, revoked) || t.Decision != nil && revoked(t.Decision)) {
		return "a reviewer who approved it was revoked or lost the role review, the lane or the group"
	}
	return why
}

// terms is all of a snapshot that can forbid an agent's ticket, apart from its votes. So a parked lane
// has to be read only when these change.
type terms struct {
	config          *config.Config
	agent           *events.Token // nil if it is revoked
	revokedAt       events.ID     // a new token under its name does not bring back the tickets from before
	revokedSessions map[string]bool
	tools           map[string]*events.Tools
}

func (s *Snapshot) termsOf(agent string) terms {
	found := terms{config: s.Config, revokedAt: s.Settings.RevokedAt[agent], revokedSessions: s.Settings.RevokedSessions, tools: s.Settings.Tools}
	if id := s.Identities.Named(agent); id != nil && id.Role == events.Agent {
		found.agent = &id.Token
	}
	return found
}

func (s terms) equal(other terms) bool {
	return s.config == other.config && reflect.DeepEqual(s, other)
}

func (s terms) whyForbidden(t *lanes.Ticket) string {
	a := t.Admission()
	switch {
	case s.agent == nil || t.Accepted.ID.Compare(s.revokedAt) < 0:
		return "its agent was revoked"
	case a.Session != nil && s.revokedSessions[a.Session.ID]:
		return "its session was revoked"
	case a.Policy.Tool != "" && a.Policy.ToolDigest != s.tools[a.Call.Target].Named(a.Policy.Tool).Digest:
		return "its tool has changed since the call was asked for"
	}
	switch plan, err := s.config.Reroute(a, routing.Origin{Caller: t.Caller(), Time: t.Accepted.Time}); {
	case err != nil:
		return fmt.Sprintf("the new configuration refuses it: %v", err)
	case plan.Lane != t.Accepted.Lane:
		return "the new configuration puts it in lane " + plan.Lane
	case plan.Call.Destination != a.Call.Destination:
		return "the new configuration changes its destination"
	case routing.Stricter(&plan.Policy, &a.Policy):
		return "the new configuration makes its approval stricter"
	case !routing.Permits(*s.agent, plan.Call.Target, plan.Policy.Action):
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

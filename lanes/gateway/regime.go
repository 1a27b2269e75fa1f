package gateway

import (
	"fmt"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections"
)

// regime is all that decides what may be sent: the configuration and what reviewers have set. It
// never changes. The control lane's writer replaces it, and each lane then judges its unsent tickets
// again before it sends another.
type regime struct {
	config   *config.Config
	channels Channels
	settings projections.Settings

	byHash, byName map[string]*identity
}

// enact puts a new regime in force. Only the control lane's writer calls it, or Start.
func (g *Gateway) enact(cfg *config.Config, reach Channels, settings projections.Settings) {
	old := g.regime.Load()
	next := &regime{cfg, reach, settings, map[string]*identity{}, map[string]*identity{}}
	tokens, _ := registry(cfg, settings).InForce()
	for _, token := range tokens {
		id := &identity{Token: token, standIn: g.parts.Keys.ActorStandIn(token.Name), created: token.CreatedBy != ""}
		if same := old.current(id); same != nil {
			id.revoked, id.answers, id.changes = same.revoked, same.answers, same.changes
		} else {
			id.revoked, id.answers, id.changes = make(chan struct{}), make(permits, largeAnswers), make(permits, largeChanges)
		}
		next.byHash[token.SHA256], next.byName[token.Name] = id, id
	}
	g.regime.Store(next)
	for _, id := range old.byName {
		if next.current(id) == nil {
			close(id.revoked)
		}
	}
}

func registry(cfg *config.Config, settings projections.Settings) access.Registry {
	return access.Registry{Configured: cfg.Tokens, Created: settings.Tokens, Revoked: settings.RevokedTokens}
}

// current returns the identity with the same token, name and role, or nil.
func (r *regime) current(id *identity) *identity {
	if found := r.byHash[id.SHA256]; found != nil && found.Name == id.Name && found.Role == id.Role {
		return found
	}
	return nil
}

// objection says why a ticket that was accepted earlier may no longer be sent, or gives "".
func (r *regime) objection(t *lanes.Ticket) string {
	a, agent := t.Admission(), r.byName[t.Caller()]
	if agent == nil || agent.Role != events.Agent {
		return "its agent was revoked"
	}
	if a.Session != nil && r.settings.RevokedSessions[a.Session.ID] {
		return "its session was revoked"
	}
	if slices.ContainsFunc(t.Votes, r.disownsVote) || t.Decision != nil && r.disownsVote(t.Decision) {
		return "a reviewer who approved it was revoked or lost the role review"
	}
	switch plan, err := r.config.Reroute(a); {
	case err != nil:
		return fmt.Sprintf("the new configuration refuses it: %v", err)
	case plan.Lane != t.Accepted.Lane:
		return "the new configuration puts it in lane " + plan.Lane
	case plan.Call.Destination != a.Call.Destination:
		return "the new configuration changes its destination"
	case stricter(&plan.Policy, &a.Policy):
		return "the new configuration makes its approval stricter"
	case !config.Permits(agent.Token, plan.Call.Target, plan.Policy.Action):
		return "its agent may no longer make this call"
	}
	return ""
}

// voids reports whether a grant's agent or session is revoked.
func (r *regime) voids(g lanes.Grant) bool {
	return r.behind(g.Agent) == nil || r.settings.RevokedSessions[g.Session]
}

// disowns reports whether a reviewer who gave a grant may approve no more.
func (r *regime) disowns(g lanes.Grant) bool {
	return len(g.Givers) == 0 || slices.ContainsFunc(g.Givers, func(giver events.StandIn) bool {
		id := r.behind(giver)
		return id == nil || !access.Approve.Callers().Include(&id.Token)
	})
}

// disownsVote reports whether an approval or endorsement is that of a reviewer who may approve no more.
func (r *regime) disownsVote(vote *events.Event) bool {
	if vote.Via == lanes.ViaPolicy || vote.Via == lanes.ViaGrant {
		return false
	}
	id := r.byName[vote.Actor]
	return id == nil || !access.Approve.Callers().Include(&id.Token)
}

// behind returns the identity that a stand-in is for, or nil.
func (r *regime) behind(standIn events.StandIn) *identity {
	for _, id := range r.byName {
		if id.standIn == standIn {
			return id
		}
	}
	return nil
}

func stricter(now, before *events.Policy) bool {
	order := []events.Approval{events.Allow, events.AskSession, events.Ask}
	dropped := func(name string) bool { return !slices.Contains(now.Reviewers, name) }
	fewerReviewers := len(now.Reviewers) > 0 && (len(before.Reviewers) == 0 || slices.ContainsFunc(before.Reviewers, dropped))
	return slices.Index(order, now.Approval) > slices.Index(order, before.Approval) ||
		now.Approval != events.Allow && (now.Quorum > before.Quorum || fewerReviewers)
}

package gateway

import (
	"net/http"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Caller is whoever stands behind a call to the gateway. A door may keep one: every method checks
// it afresh.
type Caller struct {
	Name string
	Role events.Role

	// A door sets these.
	Via     string
	Session string
	Process *events.Process

	identity *identity
}

// identity is a token in force.
type identity struct {
	events.Token
	standIn  events.StandIn
	created  bool          // at run time, not by the configuration
	observer bool          // the process itself
	revoked  chan struct{} // closed when the token stops being in force
}

// Revoked is closed once the caller's token is no longer in force.
func (c Caller) Revoked() <-chan struct{} {
	if c.identity == nil {
		return nil
	}
	return c.identity.revoked
}

func (c Caller) actor() lanes.Actor {
	return lanes.Actor{Name: c.identity.Name, Via: c.Via, StandIn: c.identity.standIn}
}

func (c Caller) verdict(ticket uint64, d api.Decision) lanes.Verdict {
	return lanes.Verdict{By: c.actor(), Ticket: ticket, Digest: d.Digest, Reason: d.Reason, Deputy: c.identity.created}
}

// Authenticate returns the caller whom a token names.
func (g *Gateway) Authenticate(token string) (Caller, error) {
	if err := g.leading(); err != nil {
		return Caller{}, err
	}
	id := g.regime.Load().byHash[events.HashToken(token)]
	if token == "" || id == nil {
		return Caller{}, errNoToken
	}
	who := Caller{Name: id.Name, Role: id.Role, identity: id}
	_, err := g.allow(who, anyone)
	return who, err
}

// Observer returns a caller for the process's own use. It may read and watch, and never decide.
func (g *Gateway) Observer() Caller {
	return Caller{Role: events.Reviewer, identity: &identity{Token: events.Token{Role: events.Reviewer}, observer: true}}
}

// audience is who may call a method.
type audience int

const (
	anyone audience = iota // any agent or reviewer
	agents
	reviewers
	viewers // reviewers and the observer
)

// allow checks a caller and returns its identity as it now stands.
func (g *Gateway) allow(who Caller, to audience) (*identity, error) {
	if err := g.leading(); err != nil {
		return nil, err
	}
	id := who.identity
	switch {
	case id == nil, id.observer && to != viewers:
		return nil, errNoToken
	case id.observer:
		return id, nil
	}
	if id = g.regime.Load().current(id); id == nil {
		return nil, errNoToken
	}
	if id.created && g.damageOf(events.ControlLane) != "" { // its revocation may be among the lost records
		return nil, damaged(events.ControlLane, "only the configuration's tokens work meanwhile")
	}
	switch {
	case to == agents && id.Role != events.Agent:
		return nil, api.Errorf(http.StatusForbidden, "%s is a reviewer, and this is for agents; use an agent's token", id.Name)
	case (to == reviewers || to == viewers) && id.Role != events.Reviewer:
		return nil, api.Errorf(http.StatusForbidden, "%s is an agent, and this is for reviewers; agents never decide", id.Name)
	}
	return id, nil
}

// allowTicket admits those who may see some tickets; see sees.
func (g *Gateway) allowTicket(who Caller) (*identity, error) {
	if who.Role == events.Reviewer {
		return g.allow(who, viewers)
	}
	return g.allow(who, agents)
}

func (id *identity) sees(t *lanes.Ticket) bool {
	return id.Role == events.Reviewer || id.Name == t.Caller()
}

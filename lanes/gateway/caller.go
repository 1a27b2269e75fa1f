package gateway

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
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
	token    *string // behind a pointer, so that printing a Caller does not show it
}

// identity is a token in force.
type identity struct {
	events.Token
	standIn  events.StandIn
	created  bool          // at run time, not by the configuration
	observer bool          // the process itself
	revoked  chan struct{} // closed when the token stops being in force

	answers, changes permits // for large ones on their way to the token's holder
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
	who := Caller{Name: id.Name, Role: id.Role, identity: id, token: &token}
	_, err := g.allow(who, access.Status)
	return who, err
}

// Observer returns a caller for the process's own use. It may read and watch, and never decide.
func (g *Gateway) Observer() Caller {
	token := events.Token{Name: lanes.ViaGateway, Role: events.Reviewer, Roles: []events.ReviewerRole{events.Audit}}
	return Caller{Role: events.Reviewer, identity: &identity{Token: token, observer: true}}
}

// Authorize refuses a caller who may not call an operation. Every method does so by itself; a door
// asks first, so that it reads no input of such a caller.
func (g *Gateway) Authorize(who Caller, op access.Operation) error {
	_, err := g.allow(who, op)
	return err
}

// allow checks a caller against the table in package access, and returns its identity as it now stands.
func (g *Gateway) allow(who Caller, op access.Operation) (*identity, error) {
	if err := g.leading(); err != nil {
		return nil, err
	}
	id := who.identity
	if id != nil && !id.observer {
		id = g.regime.Load().current(id)
	}
	if id == nil {
		return nil, errNoToken
	}
	if id.created && g.damageOf(events.ControlLane) != "" { // its revocation may be among the lost records
		return nil, damaged(events.ControlLane, "only the configuration's tokens work meanwhile")
	}
	if err := access.Check(&id.Token, op); err != nil {
		return nil, err
	}
	return id, nil
}

func (id *identity) sees(t *lanes.Ticket) bool {
	return id.Role == events.Reviewer || id.Name == t.Caller()
}

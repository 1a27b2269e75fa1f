package gateway

import (
	"cmp"
	"net/http"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/sso"
)

// Authenticate returns the caller whom a token names.
func (g *Gateway) Authenticate(token string) (Caller, error) {
	if err := g.engine.CheckLease(); err != nil {
		return Caller{}, err
	}
	who, err := g.identities().Authenticate(token)
	if err != nil && sso.IsToken(token) {
		who, err = g.authenticatePerson(token, "")
	}
	if err == nil {
		err = g.Authorize(who, access.Status)
	}
	return who, err
}

// Observer returns a caller for the process's own use. It may read and watch, and never decide.
func (g *Gateway) Observer() Caller { return access.Observer() }

// Authorize refuses a caller who may not call an operation. Every method does so by itself; a front
// end asks first, so that it reads no input of such a caller.
func (g *Gateway) Authorize(who Caller, op access.Operation) error {
	_, err := g.authorize(who, op)
	return err
}

// authorize checks a caller against the table in package access, and returns its identity as it stands.
func (g *Gateway) authorize(who Caller, op access.Operation) (*access.Identity, error) {
	if err := g.engine.CheckLease(); err != nil {
		return nil, err
	}
	id, err := g.identities().Identify(who)
	if err != nil {
		return nil, err
	}
	if (id.MadeAtRunTime() || id.SignsIn) && g.engine.ControlDamaged() { // its revocation may be among the lost records
		return nil, problem.Damaged(events.ControlLane, "only the configuration's tokens work meanwhile")
	}
	if op == access.Submit && g.restore.Pending() { // its number could be one that the log has lost
		return nil, problem.Damaged(events.ControlLane, "its latest records are missing")
	}
	if err := access.Check(&id.Token, op); err != nil {
		return nil, err
	}
	return id, nil
}

// authorizeIn is authorize for an operation on a lane. A lane outside the caller's view does not exist for them.
func (g *Gateway) authorizeIn(who Caller, op access.Operation, lane string) (*access.Identity, error) {
	id, err := g.authorize(who, op)
	if err = cmp.Or(err, checkLaneName(lane)); err != nil {
		return nil, err
	}
	if !id.View.HasLane(lane) || !g.engine.Exists(lane) {
		return nil, api.Errorf(http.StatusNotFound, "there is no lane %s; `inturn lanes` lists them", lane)
	}
	return id, nil
}

func (g *Gateway) identities() access.Identities { return g.engine.Snapshot().Identities }

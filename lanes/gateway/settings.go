package gateway

import (
	"cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/engine"
)

// changeSetting records one setting on behalf of a caller, and returns once every lane has acted on it.
func (g *Gateway) changeSetting(who Caller, op access.Operation, kind events.Kind, body func(*engine.Snapshot, *access.Identity) (events.Body, error)) error {
	if err := g.Authorize(who, op); err != nil {
		return err
	}
	return g.settings.Change(who.Actor(), kind, func(s *engine.Snapshot) (events.Body, error) {
		id, err := g.authorize(who, op) // the change before this one may have revoked the caller
		if err != nil {
			return events.Body{}, err
		}
		b, err := body(s, id)
		return b, cmp.Or(err, s.Identities.RefuseTokens(who, &b))
	})
}

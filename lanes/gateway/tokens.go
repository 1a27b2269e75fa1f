package gateway

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// CreateToken makes an identity and returns its token, which only its hash outlives.
func (g *Gateway) CreateToken(_ context.Context, who Caller, asked api.NewToken) (api.Token, error) {
	secret := "inturn_" + strings.ToLower(rand.Text())
	token := events.Token{Name: asked.Name, Role: asked.Role, SHA256: events.HashToken(secret), Targets: asked.Targets, Actions: asked.Actions}
	err := g.set(who, events.TokenCreated, func(now *regime) (events.Body, error) {
		return events.Body{Token: &token}, now.checkNewToken(&token)
	})
	if err != nil {
		return api.Token{}, err
	}
	return api.Token{NewToken: asked, Source: "created", Token: secret}, nil
}

func (r *regime) checkNewToken(token *events.Token) error {
	switch {
	case !api.IsName(token.Name):
		return badInput("%.200q cannot name a token; use only a-z, 0-9, - and _", token.Name)
	case token.Role != events.Agent && token.Role != events.Reviewer:
		return badInput(`the role is %.40q; it must be "agent" or "reviewer"`, token.Role)
	case token.Role == events.Reviewer && len(token.Targets)+len(token.Actions) > 0:
		return badInput("only an agent can be limited to targets and actions; name an action's reviewers in the configuration")
	case slices.Contains([]string{lanes.ViaPolicy, lanes.ViaGrant, lanes.ViaTimer, lanes.ViaGateway}, token.Name):
		return badInput("%s is what the log calls a part of the gateway; choose another name", token.Name)
	case slices.ContainsFunc(r.config.Tokens, func(listed events.Token) bool { return listed.Name == token.Name }):
		return api.Errorf(http.StatusConflict, "the configuration has the name %s; give it a new token there, or choose another name", token.Name)
	case r.byName[token.Name] != nil:
		return api.Errorf(http.StatusConflict, "%s has a token already; revoke it first, or choose another name", token.Name)
	}
	for _, target := range token.Targets {
		if r.config.Targets[target] == nil {
			return badInput("the configuration has no target %.200q; `inturn actions` lists them", target)
		}
	}
	for _, action := range token.Actions {
		if r.config.Actions[action] == nil {
			return badInput("the configuration has no action %.200q; `inturn actions` lists them", action)
		}
	}
	return nil
}

// Tokens lists the identities in force.
func (g *Gateway) Tokens(_ context.Context, who Caller) (api.Tokens, error) {
	if _, err := g.allow(who, reviewers); err != nil {
		return api.Tokens{}, err
	}
	var list api.Tokens
	byName := g.regime.Load().byName
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		id := byName[name]
		token := api.Token{NewToken: api.NewToken{Name: name, Role: id.Role, Targets: id.Targets, Actions: id.Actions}, Source: "config"}
		if id.created {
			token.Source = "created"
		}
		list.Tokens = append(list.Tokens, token)
	}
	return list, nil
}

// RevokeToken ends a token for good, even if the configuration still lists it. An agent's unsent
// tickets are cancelled.
func (g *Gateway) RevokeToken(_ context.Context, who Caller, name string) error {
	return g.set(who, events.TokenRevoked, func(now *regime) (events.Body, error) {
		id := now.byName[name]
		if id == nil {
			return events.Body{}, api.Errorf(http.StatusNotFound, "there is no token %.200q; `inturn token list` shows them", name)
		}
		for _, other := range now.byName {
			if other != id && other.Role == events.Reviewer {
				return events.Body{Token: &id.Token}, nil
			}
		}
		return events.Body{}, api.Errorf(http.StatusConflict, "%s is the last reviewer; create another one first", name)
	})
}

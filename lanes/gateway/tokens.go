package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// CreateToken makes an identity and returns its token, which only its hash outlives.
func (g *Gateway) CreateToken(_ context.Context, who Caller, asked api.NewToken) (api.Token, error) {
	secret := madePrefix + strings.ToLower(rand.Text())
	token := events.Token{Name: asked.Name, Role: asked.Role, SHA256: events.HashToken(secret), Targets: asked.Targets, Actions: asked.Actions}
	err := g.set(who, access.CreateToken, events.TokenCreated, func(now *regime) (events.Body, error) {
		token.CreatedWith, token.CreatedBy = who.identity.SHA256, who.identity.Name
		token.SetRoles(asked.Roles...)
		return events.Body{Token: &token}, cmp.Or(now.checkNewToken(&token), checkRoles(&asked))
	})
	if err != nil {
		return api.Token{}, err
	}
	made := describeToken(&token)
	made.Token = secret
	return made, nil
}

func describeToken(t *events.Token) api.Token {
	token := api.Token{
		NewToken: api.NewToken{Name: t.Name, Role: t.Role, Roles: t.Roles, Targets: t.Targets, Actions: t.Actions},
		Source:   "config", CreatedBy: t.CreatedBy,
	}
	if t.CreatedBy != "" {
		token.Source = "created"
	}
	return token
}

func checkRoles(asked *api.NewToken) error {
	for _, role := range asked.Roles {
		switch {
		case asked.Role != events.Reviewer:
			return badInput(`only a reviewer has roles; leave them out, or ask for the role "reviewer"`)
		case !slices.Contains(events.ReviewerRoles(), role):
			return badInput("%.40q is not a reviewer's role; choose from %s", role, access.JoinRoles(events.ReviewerRoles(), ", "))
		}
	}
	return nil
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
	if _, err := g.allow(who, access.Tokens); err != nil {
		return api.Tokens{}, err
	}
	var list api.Tokens
	byName := g.regime.Load().byName
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		list.Tokens = append(list.Tokens, describeToken(&byName[name].Token))
	}
	return list, nil
}

// RevokeToken ends a token for good, even if the configuration still lists it, and with it the tokens
// that were made with it. An agent's unsent tickets are cancelled, and a reviewer's grants end.
func (g *Gateway) RevokeToken(_ context.Context, who Caller, name string) error {
	return g.set(who, access.RevokeToken, events.TokenRevoked, func(now *regime) (events.Body, error) {
		id := now.byName[name]
		if id == nil {
			return events.Body{}, api.Errorf(http.StatusNotFound, "there is no token %.200q; `inturn token list` shows them", name)
		}
		if left, _ := registry(now.config, now.settings).Without(&id.Token).InForce(); !access.Anyone(left, access.CreateToken) {
			return events.Body{}, api.Errorf(http.StatusConflict, "without %s and the tokens made with it there would be no admin; "+
				"first give another reviewer in the configuration the role admin, or replace this token there", name)
		}
		return events.Body{Token: &id.Token}, nil
	})
}

// revokeOrphans records the end of the tokens whose maker is gone, so that they stay dead even if
// the configuration lists the maker again.
func revokeOrphans(d *draft, tokens access.Registry) error {
	_, orphans := tokens.InForce()
	for _, orphan := range orphans {
		body := events.Body{Token: &orphan, Reason: "it was made with a token of " + orphan.CreatedBy + " that is not in force"}
		if err := d.do(lanes.Note{By: gatewayActor, Kind: events.TokenRevoked, Body: body}); err != nil {
			return err
		}
	}
	return nil
}

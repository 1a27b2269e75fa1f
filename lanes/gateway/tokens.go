package gateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// CreateToken makes an identity and returns its token, of which the gateway keeps only the hash.
func (g *Gateway) CreateToken(_ context.Context, who Caller, asked api.NewToken) (api.Token, error) {
	var made api.Token
	err := g.changeSetting(who, access.CreateToken, events.TokenCreated, func(s *engine.Snapshot, maker *access.Identity) (events.Body, error) {
		token, secret, err := s.Tokens().NewToken(asked, maker, g.opts.Now())
		if err = cmp.Or(err, checkTokenLimits(&asked, s.Config)); err != nil {
			return events.Body{}, err
		}
		made = g.describeToken(token)
		made.Token = secret
		return events.Body{Token: token}, nil
	})
	if err != nil {
		return api.Token{}, err
	}
	return made, nil
}

// checkTokenLimits refuses to limit a token to a target or action that does not exist.
func checkTokenLimits(asked *api.NewToken, cfg *config.Config) error {
	for _, target := range asked.Targets {
		if cfg.Targets[target] == nil {
			return problem.BadInput("the configuration has no target %.200q; `inturn actions` lists them", target)
		}
	}
	for _, action := range asked.Actions {
		if cfg.Actions[action] == nil {
			return problem.BadInput("the configuration has no action %.200q; `inturn actions` lists them", action)
		}
	}
	return nil
}

// Tokens lists the identities in force.
func (g *Gateway) Tokens(_ context.Context, who Caller) (api.Tokens, error) {
	if err := g.Authorize(who, access.Tokens); err != nil {
		return api.Tokens{}, err
	}
	var result api.Tokens
	for _, id := range g.identities().All() {
		token := g.describeToken(&id.Token)
		token.LastUsedAt = g.lastUse(id)
		result.Tokens = append(result.Tokens, token)
	}
	return result, nil
}

func (g *Gateway) describeToken(t *events.Token) api.Token {
	token := api.Token{
		NewToken: api.NewToken{Name: t.Name, Role: t.Role, Roles: t.Roles, Targets: t.Targets, Actions: t.Actions, Lanes: t.Lanes},
		Source:   "config", CreatedBy: t.CreatedBy, Suspended: t.Suspended, Unconfirmed: t.Unconfirmed,
		Groups: t.Groups, Subject: t.Subject, ExpiresAt: t.Expires,
	}
	if t.CreatedBy != "" {
		token.Source = "created"
	} else if t.SignsIn {
		token.Source = "oidc"
	}
	if r := t.Rotation; r != nil && g.opts.Now().Before(r.OverlapUntil) {
		token.OverlapUntil = r.OverlapUntil
	}
	return token
}

// RotateToken gives a token a new secret, and lets the old one work for the overlap. It cancels nothing.
func (g *Gateway) RotateToken(_ context.Context, who Caller, name string, asked api.Rotation) (api.Token, error) {
	var made api.Token
	err := g.changeSetting(who, access.RotateToken, events.TokenRotated, func(s *engine.Snapshot, by *access.Identity) (events.Body, error) {
		id := s.Identities.Named(name)
		if err := access.CheckRotator(by, name); err != nil || id == nil {
			return events.Body{}, cmp.Or(err, noToken(name))
		}
		if id.SHA256 == by.SHA256 && who.Credential() != id.Hash() { // or whoever holds a leaked secret could take the token back
			return events.Body{}, api.Errorf(http.StatusForbidden, "this token of %s has been rotated already; use the new one", name)
		}
		token, secret, err := access.Rotate(id, by, asked, g.opts.Now())
		if err != nil {
			return events.Body{}, err
		}
		made = g.describeToken(token)
		made.Token = secret
		return events.Body{Token: token}, nil
	})
	if err != nil {
		return api.Token{}, err
	}
	return made, nil
}

// RevokeToken ends a token for good, even if the configuration still lists it, and with it the tokens
// that were made with it. An agent's unsent tickets are cancelled, and a reviewer's grants end.
func (g *Gateway) RevokeToken(_ context.Context, who Caller, name string) error {
	return g.changeSetting(who, access.RevokeToken, events.TokenRevoked, func(s *engine.Snapshot, _ *access.Identity) (events.Body, error) {
		id := s.Identities.Named(name)
		if id == nil {
			return events.Body{}, noToken(name)
		}
		return events.Body{Token: &id.Token}, s.Tokens().CheckRevocable(&id.Token)
	})
}

// ConfirmToken ends the suspension that a restore put on a token made at run time.
func (g *Gateway) ConfirmToken(_ context.Context, who Caller, name string) error {
	return g.changeSetting(who, access.ConfirmToken, events.TokenConfirmed, func(s *engine.Snapshot, _ *access.Identity) (events.Body, error) {
		switch id := s.Identities.Named(name); {
		case id == nil:
			return events.Body{}, noToken(name)
		case !id.Suspended:
			return events.Body{}, api.Errorf(http.StatusConflict, "the token of %s is not suspended, and works already", name)
		default:
			return events.Body{Token: &id.Token}, nil
		}
	})
}

func noToken(name string) error {
	return api.Errorf(http.StatusNotFound, "there is no token %.200q; `inturn token list` shows them", name)
}

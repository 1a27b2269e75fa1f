// Package sso signs reviewers in through an OpenID Connect provider, with the code flow and PKCE,
// and keeps reading their groups for as long as the provider lets it.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/inturn-gateway/inturn/lanes/config"
)

// providerTimeout bounds one exchange with the provider, which may take several requests.
const providerTimeout = 10 * time.Second

// ErrWithdrawn says that the provider will tell no more of a sign-in. Other errors may pass.
var ErrWithdrawn = errors.New("the provider has ended the sign-in")

// provider is the client of the OpenID provider of one configuration.
type provider struct {
	*config.OIDC
	vault      config.Vault
	discovered atomic.Pointer[oidc.Provider]
}

// grant is what the provider gave for reading a person's claims again.
type grant struct {
	Refresh string    `json:"refresh,omitzero"`
	Access  string    `json:"access,omitzero"` // only if there is no Refresh
	Expiry  time.Time `json:"expiry,omitzero"` // of Access
}

func grantOf(t *oauth2.Token) grant {
	if t.RefreshToken != "" {
		return grant{Refresh: t.RefreshToken}
	}
	return grant{Access: t.AccessToken, Expiry: t.Expiry}
}

var client = &http.Client{Timeout: providerTimeout}

// connect discovers the provider on first use, so that a gateway starts while it is down.
func (p *provider) connect(ctx context.Context, redirect string) (*oidc.Provider, *oauth2.Config, error) {
	found := p.discovered.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(ctx, p.Issuer); err != nil {
			return nil, nil, err
		}
		p.discovered.Store(found)
	}
	settings := &oauth2.Config{ClientID: p.ClientID, Endpoint: found.Endpoint(), RedirectURL: redirect}
	if p.ClientSecret == nil {
		settings.Endpoint.AuthStyle = oauth2.AuthStyleInParams
		return found, settings, nil
	}
	secret, err := p.ClientSecret.Value(p.vault)
	settings.ClientSecret = string(secret)
	return found, settings, err
}

// Probe checks that a configuration's provider answers under its name.
func Probe(ctx context.Context, settings *config.OIDC) error {
	_, err := oidc.NewProvider(oidc.ClientContext(ctx, client), settings.Issuer)
	return err
}

// scopes are those of the configuration, or else those of use that the provider offers.
func (p *provider) scopes(found *oidc.Provider) []string {
	scopes := []string(p.Scopes)
	if scopes == nil {
		var offered struct {
			Scopes []string `json:"scopes_supported"`
		}
		_ = found.Claims(&offered) // a provider need not list them
		scopes = slices.DeleteFunc([]string{"profile", "email", p.GroupsClaim, oidc.ScopeOfflineAccess}, func(scope string) bool {
			return !slices.Contains(offered.Scopes, scope) && (offered.Scopes != nil || scope != "profile")
		})
	}
	if slices.Contains(scopes, oidc.ScopeOpenID) {
		return scopes
	}
	return append([]string{oidc.ScopeOpenID}, scopes...)
}

// nonceOf ties an ID token to the verifier, even if the provider ignores PKCE.
func nonceOf(verifier string) string { return oauth2.S256ChallengeFromVerifier("nonce " + verifier) }

// authURL returns where a browser signs in. With confirm, the provider must ask the person first.
func (p *provider) authURL(ctx context.Context, redirect, state, verifier string, confirm bool) (string, error) {
	found, settings, err := p.connect(ctx, redirect)
	if err != nil {
		return "", err
	}
	settings.Scopes = p.scopes(found)
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oidc.Nonce(nonceOf(verifier))}
	if confirm || slices.Contains(settings.Scopes, oidc.ScopeOfflineAccess) { // OpenID Connect Core, section 11
		options = append(options, oauth2.ApprovalForce)
	}
	return settings.AuthCodeURL(state, options...), nil
}

// exchange trades a code for what the provider says of the person.
func (p *provider) exchange(ctx context.Context, redirect, code, verifier string) (Profile, grant, error) {
	found, settings, err := p.connect(ctx, redirect)
	if err != nil {
		return Profile{}, grant{}, err
	}
	token, err := settings.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return Profile{}, grant{}, explain(err)
	}
	id, err := p.idToken(ctx, found, token)
	if err != nil {
		return Profile{}, grant{}, err
	}
	if id == nil || id.Nonce != nonceOf(verifier) {
		return Profile{}, grant{}, fmt.Errorf("%w: it sent no ID token for this attempt", ErrWithdrawn)
	}
	profile, err := p.read(ctx, found, token, id, id.Subject)
	return profile, grantOf(token), err
}

// reread asks about a person again. It returns the grant to use next time, also with an error.
func (p *provider) reread(ctx context.Context, subject string, g grant) (Profile, grant, error) {
	found, settings, err := p.connect(ctx, "")
	if err != nil {
		return Profile{}, g, err
	}
	token := &oauth2.Token{RefreshToken: g.Refresh, AccessToken: g.Access, Expiry: g.Expiry}
	if g.Refresh == "" && !token.Valid() {
		return Profile{}, g, ErrWithdrawn
	}
	if token, err = settings.TokenSource(ctx, token).Token(); err != nil {
		return Profile{}, g, explain(err)
	}
	id, err := p.idToken(ctx, found, token)
	if err != nil {
		return Profile{}, grantOf(token), err
	}
	profile, err := p.read(ctx, found, token, id, subject)
	return profile, grantOf(token), err
}

// idToken verifies the ID token of an answer. It gives nil if there is none.
func (p *provider) idToken(ctx context.Context, found *oidc.Provider, token *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return nil, nil
	}
	return found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
}

// explain leaves out the body of a refusal, which may repeat what was sent.
func explain(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return err
	case refusal.ErrorCode == "invalid_grant":
		return ErrWithdrawn
	default:
		return fmt.Errorf("it answered %.100q", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	}
}

func newState(port uint16) string { return fmt.Sprintf("%d.%s", port, rand.Text()) }

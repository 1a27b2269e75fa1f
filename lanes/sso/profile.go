package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/inturn-gateway/inturn/events"
)

// maxProfileBytes bounds what is recorded of a person.
const maxProfileBytes = 64 << 10

// Profile is what the provider says of a person.
type Profile struct {
	events.Account
	Name   string   // of their own choosing, so it identifies nobody
	Groups []string // sorted

	source source
}

// source is where the provider gave the groups.
type source string

const (
	noSource source = ""
	inToken  source = "id_token"
	inInfo   source = "userinfo"
	unseen   source = "unseen" // not in userinfo, and there was no ID token to look in
)

// claims are those of an ID token or of userinfo. Which of them has the groups is configured.
type claims map[string]any

// read takes a person's claims from their ID token, if there is one, and the rest from userinfo.
func (p *provider) read(ctx context.Context, found *oidc.Provider, token *oauth2.Token, id *oidc.IDToken, subject string) (Profile, error) {
	profile := Profile{Account: events.Account{Issuer: p.Issuer, Subject: subject}}
	if id != nil {
		if err := profile.take(id.Subject, id.Claims, p.GroupsClaim, inToken); err != nil {
			return Profile{}, err
		}
	}
	if (profile.source == noSource || profile.Name == "") && found.UserInfoEndpoint() != "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err == nil {
			err = profile.take(info.Subject, info.Claims, p.GroupsClaim, inInfo)
		}
		if err != nil && profile.source == noSource {
			return Profile{}, fmt.Errorf("userinfo: %.200w", err)
		}
	}
	if id == nil && profile.source == noSource {
		profile.source = unseen
	}
	if len(subject)+len(strings.Join(profile.Groups, " ")) > maxProfileBytes {
		return Profile{}, fmt.Errorf("it lists more than %d KiB of groups; let it send only those that inturn needs", maxProfileBytes>>10)
	}
	return profile, nil
}

// take fills what the profile still lacks from one set of claims.
func (p *Profile) take(subject string, decode func(any) error, groupsClaim string, from source) error {
	var c claims
	if subject == "" || subject != p.Subject {
		return errors.New("it named no subject, or another one")
	}
	if err := decode(&c); err != nil {
		return err
	}
	p.Name = cmp.Or(p.Name, c.text("name"), c.text("preferred_username"), c.verifiedEmail())
	if value, found := c.find(groupsClaim); found && p.source == noSource {
		p.Groups, p.source = texts(value), from
	}
	return nil
}

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

func (c claims) verifiedEmail() string {
	if c["email_verified"] != true {
		return ""
	}
	return c.text("email")
}

// find looks for a claim of exactly this name, and then for one below others, as in realm_access.roles.
func (c claims) find(name string) (any, bool) {
	if value, found := c[name]; found {
		return value, true
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := c[outer].(map[string]any); ok {
		return claims(inner).find(rest)
	}
	return nil, false
}

// texts reads a list of groups. Some providers send a single group without the list.
func texts(value any) (all []string) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

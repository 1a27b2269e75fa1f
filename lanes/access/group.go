package access

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/inturn-gateway/inturn/events"
)

// Group gives roles and lanes to its members.
type Group struct {
	Name    string
	Members []string // reviewers of the configuration
	OIDC    string   // the provider's group whose people are members too
	Roles   []events.ReviewerRole
	Lanes   []string
}

// Join returns a reviewer's token with the group's roles and lanes added to its own.
func (g *Group) Join(t events.Token) events.Token {
	t.SetRoles(slices.Concat(t.Roles, g.Roles)...)
	t.Lanes, t.Groups = union(t.Lanes, g.Lanes), union(t.Groups, []string{g.Name})
	return t
}

// Member returns the token of someone who is in this group and has nothing else.
func (g *Group) Member() events.Token { return g.Join(events.Token{Role: events.Reviewer}) }

// tokenOf returns what a person may do when signed in, and false if that is nothing.
func (r Registry) tokenOf(p *events.Person) (events.Token, bool) {
	t := events.Token{Name: p.Name, Role: events.Reviewer}
	if i := slices.IndexFunc(r.Configured, func(t events.Token) bool { return t.Subject == p.Subject }); i >= 0 {
		if t = r.rotated(r.Configured[i]); r.isRevoked(&t) {
			return t, false
		}
	}
	t.Subject, t.SHA256, t.SignsIn, t.Rotation, t.Expires = p.Subject, p.Key, true, nil, time.Time{}
	t.Unconfirmed = p.Unconfirmed
	for i := range r.Groups {
		if g := &r.Groups[i]; g.OIDC != "" && slices.Contains(p.Groups, g.OIDC) {
			t = g.Join(t)
		}
	}
	return t, p.Issuer == r.Issuer && len(t.Roles) > 0 && !r.Revoked[p.Key]
}

// Admits reports whether the configuration has a place for a person.
func (r Registry) Admits(p *events.Person) bool {
	_, ok := r.tokenOf(p)
	return ok
}

// PersonName returns what a person is called in the log. People choose their own names, so a tag
// made from their account follows, which no name in the configuration and no other person has.
func PersonName(chosen string, account events.Account, keys *events.Keys) string {
	const longest, tagBytes = 48, 5
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(".-_@'", r) {
			return r
		}
		return ' '
	}, chosen)
	tag := keys.Pseudonym("person", account.Issuer, account.Subject)
	return strings.TrimSpace(fmt.Sprintf("%.*s (%x)", longest, strings.Join(strings.Fields(plain), " "), tag[:tagBytes]))
}

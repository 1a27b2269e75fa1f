package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

type groupFile struct {
	Members yamlfile.List         `json:"members,omitzero" jsonschema:"Reviewers of this file who are in the group."`
	OIDC    string                `json:"oidc,omitzero" jsonschema:"The OpenID provider's group whose people are in this one."`
	Roles   []events.ReviewerRole `json:"roles,omitzero" jsonschema:"What members may do. Default: review."`
	Lanes   yamlfile.List         `json:"lanes,omitzero" jsonschema:"The lanes that members see, with * for any text."`
}

// OIDC is the OpenID provider through which reviewers sign in.
type OIDC struct {
	Issuer       string          `json:"issuer" jsonschema:"The provider's issuer URL, exactly as it spells it."`
	ClientID     string          `json:"client_id" jsonschema:"The gateway's id at the provider."`
	ClientSecret *Secret         `json:"client_secret,omitzero" jsonschema:"Its secret, unless it is a public client."`
	GroupsClaim  string          `json:"groups_claim,omitzero" jsonschema:"The claim that lists a person's groups. Default: groups."`
	Scopes       yamlfile.List   `json:"scopes,omitzero" jsonschema:"Default: those of profile, email, offline_access and the claim's name that the provider offers."`
	Recheck      events.Duration `json:"recheck,omitzero" jsonschema:"How often a signed-in person's groups are read again. Default: 5m."`
}

func (at location) oidc(o *OIDC) *OIDC {
	if o == nil {
		return nil
	}
	if u := at.in("issuer").BaseURL(o.Issuer); u != nil && u.Scheme == "http" && !yamlfile.IsLoopback(u.Hostname()) {
		at.in("issuer").Errorf("anyone on the way to %s could sign in as any reviewer; use https://", u.Host)
	}
	o.GroupsClaim, o.Recheck = cmp.Or(o.GroupsClaim, "groups"), cmp.Or(o.Recheck, events.Duration(5*time.Minute))
	return o
}

func (at location) groups(file *configFile) {
	for _, name := range names(file.Groups) {
		at, group := at.in("groups").in(name), file.Groups[name]
		at.Name(name)
		at.in("members").Known("reviewer", group.Members, names(file.Reviewers))
		if group.OIDC != "" && file.OIDC == nil {
			at.in("oidc").Errorf("the file names no OpenID provider; add oidc with its issuer and client_id, or remove this key")
		}
		if len(group.Roles) == 0 {
			group.Roles = []events.ReviewerRole{events.Review}
		}
		at.config.Groups = append(at.config.Groups, access.Group{
			Name: name, Members: group.Members, OIDC: group.OIDC, Roles: group.Roles, Lanes: at.lanes(group.Lanes),
		})
	}
}

// lanes checks the key of that name below this location.
func (at location) lanes(patterns []string) []string {
	if len(patterns) == 0 && at.Has("lanes") {
		at.in("lanes").Errorf(`an empty list could mean all lanes or none; list some, or write ["*"] for all`)
	}
	for _, pattern := range patterns {
		if err := access.CheckLanePattern(pattern); err != nil {
			at.in("lanes").Errorf("%v", err)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}

// Group returns the group of this name, or nil.
func (c *Config) Group(name string) *access.Group {
	if i := slices.IndexFunc(c.Groups, func(g access.Group) bool { return g.Name == name }); i >= 0 {
		return &c.Groups[i]
	}
	return nil
}

func (c *Config) groupNames() (all []string) {
	for i := range c.Groups {
		all = append(all, c.Groups[i].Name)
	}
	return all
}

// Registry returns the configuration's part in deciding who may call.
func (c *Config) Registry() access.Registry {
	r := access.Registry{Configured: c.Tokens, Groups: c.Groups}
	if c.OIDC != nil {
		r.Issuer = c.OIDC.Issuer
	}
	return r
}

// Callers returns the tokens, and one for the members of each of the provider's groups.
func (c *Config) Callers() []events.Token {
	callers := slices.Clone(c.Tokens)
	for i := range c.Groups {
		if g := &c.Groups[i]; g.OIDC != "" {
			callers = append(callers, g.Member())
		}
	}
	return callers
}

package api

import (
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Catalog is what an agent may call.
type Catalog struct {
	Targets []Target `json:"targets"`
	Actions []Action `json:"actions"`
}

// Target is a remote system, as an agent sees it.
type Target struct {
	Name        string          `json:"name"`
	Channel     string          `json:"channel"` // "http" or "ssh"
	Description string          `json:"description,omitzero"`
	Unmatched   events.Approval `json:"unmatched"` // for a call that matches no action
}

// Action is a named kind of call, as an agent sees it.
type Action struct {
	Name        string          `json:"name"`
	Target      string          `json:"target"`
	Channel     string          `json:"channel"`
	Description string          `json:"description,omitzero"`
	Match       []string        `json:"match"`
	Params      []Param         `json:"params,omitzero"`
	Lane        string          `json:"lane"` // the template
	Approval    events.Approval `json:"approval"`
	// Conditional says that conditions or budgets can give a call another approval.
	Conditional bool   `json:"conditional,omitzero"`
	Read        bool   `json:"read,omitzero"`
	TicketField string `json:"ticket_field,omitzero"`
}

// Param is a parameter of a named action.
type Param struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// NewToken asks for a token.
type NewToken struct {
	Name    string                `json:"name"`
	Role    events.Role           `json:"role"`
	Roles   []events.ReviewerRole `json:"roles,omitzero"` // of a reviewer; the default is review
	Targets []string              `json:"targets,omitzero"`
	Actions []string              `json:"actions,omitzero"`
	Lanes   []string              `json:"lanes,omitzero"` // of a reviewer; the default is those of the token's maker
	// ExpiresIn is how long the token lives. It never outlives the token that makes it.
	ExpiresIn events.Duration `json:"expires_in,omitzero"`
}

// MaxOverlap is the longest time for which a rotated token's old secret goes on working.
const MaxOverlap = 30 * 24 * time.Hour

// Rotation asks for a new secret for a token.
type Rotation struct {
	Overlap   events.Duration `json:"overlap,omitzero"`    // how long the old secret goes on working
	ExpiresIn events.Duration `json:"expires_in,omitzero"` // if set, the token's new life
}

// Token is an identity that the gateway accepts.
type Token struct {
	NewToken
	Source    string `json:"source"`              // "config", "created" or "oidc"
	CreatedBy string `json:"created_by,omitzero"` // whose token it was made with, and ends with
	Suspended bool   `json:"suspended,omitzero"`  // by a restore, until an admin confirms it
	Token     string `json:"token,omitzero"`      // shown once, when it is created or rotated
	// Unconfirmed is set for a person of whom the OpenID provider has said nothing for too long, and for the reviewers' tokens that wait for them.
	Unconfirmed bool `json:"unconfirmed,omitzero"`

	Groups       []string  `json:"groups,omitzero"`
	Subject      string    `json:"oidc_subject,omitzero"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	OverlapUntil time.Time `json:"overlap_until,omitzero"` // while the secret before a rotation still works
	LastUsedAt   time.Time `json:"last_used_at,omitzero"`  // as far as this node knows
}

// Tokens lists identities by name.
type Tokens struct {
	Tokens []Token `json:"tokens"`
}

// SecretValue is a value for the vault.
type SecretValue struct {
	Value string `json:"value"`
}

// Secret is an entry of the vault, without its value.
type Secret struct {
	Name  string    `json:"name"`
	SetBy string    `json:"set_by"`
	SetAt time.Time `json:"set_at"`
}

// Secrets lists the vault's entries by name.
type Secrets struct {
	Secrets []Secret `json:"secrets"`
}

// Checkpoint is the gateway's latest signed statement of its log.
type Checkpoint struct {
	Note   string `json:"note"`
	Signer string `json:"signer"`
}

// Login is a link that opens the review page once.
type Login struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

// IsSecretName reports whether s can name an entry of the vault: a name, in either letter case.
func IsSecretName(s string) bool {
	return IsName(strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return 'a'
		}
		return r
	}, s))
}

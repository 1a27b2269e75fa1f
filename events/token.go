package events

import (
	"slices"
	"time"
)

// Role is what a token may do: ask or decide, never both.
type Role string

// The roles.
const (
	Agent    Role = "agent"
	Reviewer Role = "reviewer"
)

// ReviewerRole is a part of a reviewer's work. Package access says what each may call.
type ReviewerRole string

// The roles of a reviewer.
const (
	Review ReviewerRole = "review" // sees, decides and pauses
	Admin  ReviewerRole = "admin"  // manages tokens and secrets, recovers and backs up
	Audit  ReviewerRole = "audit"  // reads and exports everything, and changes nothing
)

// ReviewerRoles lists every role of a reviewer.
func ReviewerRoles() []ReviewerRole { return []ReviewerRole{Review, Admin, Audit} }

// Token is an identity. The token itself is never stored.
type Token struct {
	Name    string         `json:"name"`
	Role    Role           `json:"role"`
	SHA256  string         `json:"sha256"`           // lower-case hex
	Roles   []ReviewerRole `json:"roles,omitzero"`   // of a reviewer
	Targets []string       `json:"targets,omitzero"` // if set, the only targets that an agent may call
	Actions []string       `json:"actions,omitzero"` // if set, the only actions that an agent may call
	Lanes   []string       `json:"lanes,omitzero"`   // if set, patterns for the only lanes that a reviewer sees
	Groups  []string       `json:"groups,omitzero"`  // of a reviewer, whose roles and lanes are included above

	Expires  time.Time `json:"expires,omitzero"`
	Rotation *Rotation `json:"rotation,omitzero"`

	// Subject is the reviewer's at the OpenID provider.
	Subject string `json:"subject,omitzero"`
	// SignsIn says that this is no token but a [Person], and that SHA256 is their key.
	SignsIn bool `json:"signs_in,omitzero"`

	// A token made at run time lasts no longer than the one that it was made with.
	CreatedWith string `json:"created_with,omitzero"` // that token's SHA-256
	CreatedBy   string `json:"-"`                     // its name, which is the event's actor
	// Suspended says that a restore has lost the records that may have revoked it.
	Suspended bool `json:"-"`
	// Unconfirmed says that it rests on a [Person] whom the provider does not confirm at present.
	Unconfirmed bool `json:"-"`
}

// Rotation is what replacing a token's secret has changed. SHA256 goes on naming the token.
type Rotation struct {
	Hashes       []string  `json:"hashes"`           // of each new secret, the present one last
	OverlapUntil time.Time `json:"overlap_until"`    // when the secret before the present one stops working
	Expires      time.Time `json:"expires,omitzero"` // if set, it takes the place of the token's own
}

// Hashes returns the SHA-256 of each secret that the token has had, the present one last.
func (t *Token) Hashes() []string {
	if t.Rotation == nil {
		return []string{t.SHA256}
	}
	return append([]string{t.SHA256}, t.Rotation.Hashes...)
}

// Replaced is Hashes without the present one.
func (t *Token) Replaced() []string {
	all := t.Hashes()
	return all[:len(all)-1]
}

// Hash returns the SHA-256 of the token's present secret.
func (t *Token) Hash() string { return t.Hashes()[len(t.Replaced())] }

// Has reports whether the token is that of a reviewer with the role.
func (t *Token) Has(role ReviewerRole) bool { return slices.Contains(t.Roles, role) }

// SetRoles gives a reviewer the roles, each once and in a fixed order. Given none, it gives Review.
func (t *Token) SetRoles(roles ...ReviewerRole) {
	switch {
	case t.Role != Reviewer:
	case len(roles) == 0:
		t.Roles = []ReviewerRole{Review}
	default:
		t.Roles = slices.DeleteFunc(ReviewerRoles(), func(role ReviewerRole) bool { return !slices.Contains(roles, role) })
	}
}

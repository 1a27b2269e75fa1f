package events

import "slices"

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

	// A token made at run time lasts no longer than the one that it was made with.
	CreatedWith string `json:"created_with,omitzero"` // that token's SHA-256
	CreatedBy   string `json:"-"`                     // its name, which is the event's actor
	// Suspended says that a restore has lost the records that may have revoked it.
	Suspended bool `json:"-"`
}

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

package access

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ErrNoToken refuses a caller whose token is not in force.
var ErrNoToken = api.Errorf(http.StatusUnauthorized, "the token is missing, wrong or revoked; an admin makes one with `inturn token create`")

// Identity is a token in force. It never changes.
type Identity struct {
	events.Token
	Pseudonym events.Pseudonym // what the clear headers of events call it

	observer bool          // the process itself
	revoked  chan struct{} // closed when the token stops being in force
}

// MadeAtRunTime reports whether the token comes from an admin and not from the configuration.
func (id *Identity) MadeAtRunTime() bool { return id.CreatedBy != "" }

// Sees reports whether the identity may know of a ticket. An agent sees only its own.
func (id *Identity) Sees(t *lanes.Ticket) bool {
	return id.Role == events.Reviewer || id.Name == t.Caller()
}

// Identities is the set of tokens in force at one moment. It never changes. The zero value is empty.
type Identities struct {
	byHash, byName map[string]*Identity
}

// Next returns the set that follows s. The callers of a token that is in both are still valid.
func (s Identities) Next(tokens []events.Token, keys *events.Keys) Identities {
	next := Identities{byHash: map[string]*Identity{}, byName: map[string]*Identity{}}
	for _, token := range tokens {
		id := &Identity{Token: token, Pseudonym: keys.ActorPseudonym(token.Name), revoked: make(chan struct{})}
		if same := s.same(id); same != nil {
			id.revoked = same.revoked
		}
		next.byHash[token.SHA256], next.byName[token.Name] = id, id
	}
	return next
}

// AnnounceRevoked closes [Caller.Revoked] for the tokens that next lacks. Call it once, when next is in force.
func (s Identities) AnnounceRevoked(next Identities) {
	for _, id := range s.byName {
		if next.same(id) == nil {
			close(id.revoked)
		}
	}
}

// same returns the identity with the same token, name and role, or nil.
func (s Identities) same(id *Identity) *Identity {
	if found := s.byHash[id.SHA256]; found != nil && found.Name == id.Name && found.Role == id.Role {
		return found
	}
	return nil
}

// Authenticate returns the caller whom a token names.
func (s Identities) Authenticate(token string) (Caller, error) {
	id := s.byHash[events.HashToken(token)]
	if token == "" || id == nil {
		return Caller{}, ErrNoToken
	}
	return Caller{Name: id.Name, Role: id.Role, identity: id, token: &token}, nil
}

// Identify returns a caller's identity as it stands in s, or ErrNoToken.
func (s Identities) Identify(who Caller) (*Identity, error) {
	id := who.identity
	if id != nil && !id.observer {
		id = s.same(id)
	}
	if id == nil {
		return nil, ErrNoToken
	}
	if id.Suspended {
		return nil, api.Errorf(http.StatusUnauthorized, "the token of %s is suspended, because the gateway was restored and may have forgotten its revocation; "+
			"an admin brings it back with `inturn token confirm %s`", id.Name, id.Name)
	}
	return id, nil
}

// Named returns the identity of this name, or nil.
func (s Identities) Named(name string) *Identity { return s.byName[name] }

// WithPseudonym returns the identity that has a pseudonym, or nil.
func (s Identities) WithPseudonym(pseudonym events.Pseudonym) *Identity {
	for _, id := range s.byName {
		if id.Pseudonym == pseudonym {
			return id
		}
	}
	return nil
}

// All returns the identities by name.
func (s Identities) All() []*Identity {
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *Identity) int { return cmp.Compare(a.Name, b.Name) })
}

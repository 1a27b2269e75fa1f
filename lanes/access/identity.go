package access

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ErrNoToken refuses a caller whose token is not in force.
var ErrNoToken = api.Errorf(http.StatusUnauthorized, "the token is missing, wrong or revoked; an admin makes one with `inturn token create`")

var errNotAdmitted = api.Errorf(http.StatusUnauthorized, "you are in no group that this gateway lists any more, or were revoked")

// Identity is a token in force, or a person who may sign in. It never changes.
type Identity struct {
	events.Token
	Pseudonym events.Pseudonym // what the clear headers of events call it
	View      View

	observer bool          // the process itself
	revoked  chan struct{} // closed when the token stops being in force
	changed  chan struct{} // closed then too, and when its view changes
	lastUse  *atomic.Int64 // in Unix seconds
}

// MadeAtRunTime reports whether the token comes from an admin and not from the configuration.
func (id *Identity) MadeAtRunTime() bool { return id.CreatedBy != "" }

// Changed is closed once View is out of date.
func (id *Identity) Changed() <-chan struct{} { return id.changed }

// LastUse returns when this process last saw the identity at work, or zero.
func (id *Identity) LastUse() time.Time {
	if seconds := id.lastUse.Load(); seconds != 0 {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Time{}
}

func (id *Identity) expired(now time.Time) bool {
	return !id.Expires.IsZero() && !now.Before(id.Expires)
}

// secrets returns the hashes of the secrets that may still work: the present one and, after a rotation, the one before.
func (id *Identity) secrets() []string {
	if id.SignsIn {
		return nil
	}
	all := id.Hashes()
	return all[max(0, len(all)-2):]
}

// accepts refuses a secret, given by its hash, that does not work now.
func (id *Identity) accepts(hash string, now time.Time) error {
	switch {
	case id.Suspended:
		return api.Errorf(http.StatusUnauthorized, "the token of %s is suspended, because the gateway was restored and may have forgotten its revocation; "+
			"an admin brings it back with `inturn token confirm %s`", id.Name, id.Name)
	case id.Unconfirmed:
		return api.Errorf(http.StatusUnauthorized, "the token of %s works only while the OpenID provider confirms that the person behind it is an admin; "+
			"ask %s to sign in again, or ask for a token in the configuration", id.Name, id.CreatedBy)
	case id.Rotation != nil && hash != id.Hash() && (hash != id.secrets()[0] || !now.Before(id.Rotation.OverlapUntil)):
		return api.Errorf(http.StatusUnauthorized, "this token of %s was rotated, and its overlap is over; use the new one", id.Name)
	case id.expired(now):
		return api.Errorf(http.StatusUnauthorized, "the token of %s expired at %s; ask an admin for a new one", id.Name, id.Expires.Format(time.RFC3339))
	}
	return nil
}

// Identities is the set of tokens in force at one moment. It never changes. The zero value is empty.
type Identities struct {
	Electorate Electorate

	byKey  map[string]*Identity // by the SHA256 that names a token through all its rotations
	byHash map[string]*Identity // by the hash of each secret
	byName map[string]*Identity
	// A reviewer who has a token and also signs in has two identities, with one name and one pseudonym.
	byPseudonym map[events.Pseudonym][]*Identity
	now         func() time.Time
}

// Next returns the set that follows s. The callers of a token that is in both are still valid.
func (s Identities) Next(r Registry, keys *events.Keys, now func() time.Time) Identities {
	tokens, _ := r.InForce()
	next := Identities{
		Electorate: r.Electorate(tokens), now: now,
		byKey: map[string]*Identity{}, byHash: map[string]*Identity{}, byName: map[string]*Identity{}, byPseudonym: map[events.Pseudonym][]*Identity{},
	}
	for _, token := range tokens {
		id := &Identity{
			Token: token, Pseudonym: keys.ActorPseudonym(token.Name), View: ViewOf(&token),
			revoked: make(chan struct{}), changed: make(chan struct{}), lastUse: new(atomic.Int64),
		}
		if same := s.same(id); same != nil {
			if id.revoked, id.lastUse = same.revoked, same.lastUse; id.View.equal(same.View) && id.Unconfirmed == same.Unconfirmed {
				id.changed = same.changed
			}
		}
		next.byKey[id.SHA256], next.byName[id.Name] = id, cmp.Or(next.byName[id.Name], id)
		next.byPseudonym[id.Pseudonym] = append(next.byPseudonym[id.Pseudonym], id)
		for _, hash := range id.secrets() {
			next.byHash[hash] = id
		}
	}
	return next
}

// AnnounceChanges closes [Caller.Revoked] for the tokens that next lacks, and [Identity.Changed] for
// those that see something else in it. Call it once, when next is in force.
func (s Identities) AnnounceChanges(next Identities) {
	for _, id := range s.byKey {
		same := next.same(id)
		if same == nil {
			close(id.revoked)
		}
		if same == nil || same.changed != id.changed {
			close(id.changed)
		}
	}
}

// same returns the identity with the same token, name and role, or nil.
func (s Identities) same(id *Identity) *Identity {
	if found := s.byKey[id.SHA256]; found != nil && found.Name == id.Name && found.Role == id.Role {
		return found
	}
	return nil
}

// Authenticate returns the caller whom a token names.
func (s Identities) Authenticate(token string) (Caller, error) {
	hash := events.HashToken(token)
	id := s.byHash[hash]
	if token == "" || id == nil {
		return Caller{}, ErrNoToken
	}
	return Caller{Name: id.Name, Role: id.Role, identity: id, token: &token, hash: hash}, nil
}

// SignedIn returns the caller behind a sign-in through the provider. token is what they presented.
func (s Identities) SignedIn(in ProviderSignIn, token string) (Caller, error) {
	id := s.byKey[in.Key()]
	if id == nil || !id.SignsIn {
		return Caller{}, errNotAdmitted
	}
	return Caller{Name: id.Name, Role: id.Role, identity: id, token: &token, signIn: in}, nil
}

// Identify returns a caller's identity as it stands in s, or a 401.
func (s Identities) Identify(who Caller) (*Identity, error) {
	id := who.identity
	if id != nil && id.observer {
		return id, nil
	}
	if id != nil {
		id = s.same(id)
	}
	if id == nil {
		return nil, ErrNoToken
	}
	now := s.now()
	err := id.accepts(who.hash, now)
	if who.signIn != nil {
		err = who.signIn.Check()
	}
	if err != nil {
		return nil, err
	}
	if id.lastUse.Load() != now.Unix() {
		id.lastUse.Store(now.Unix())
	}
	return id, nil
}

// Named returns the identity of this name, or nil. Of a token and a sign-in, it is the token.
func (s Identities) Named(name string) *Identity { return s.byName[name] }

// WithPseudonym is Named for a pseudonym.
func (s Identities) WithPseudonym(pseudonym events.Pseudonym) *Identity {
	if found := s.byPseudonym[pseudonym]; len(found) > 0 {
		return found[0]
	}
	return nil
}

// Approver returns an identity under which a reviewer may approve the calls of a lane that name these
// reviewers, or nil. It is an unconfirmed one only if there is no other.
func (s Identities) Approver(pseudonym events.Pseudonym, lane string, named events.Reviewers) (found *Identity) {
	for _, id := range s.byPseudonym[pseudonym] {
		if Approve.Callers().Include(&id.Token) && id.View.HasLane(lane) && id.View.isAmong(named) && (found == nil || found.Unconfirmed) {
			found = id
		}
	}
	return found
}

// Verdict returns what a decision would say of a reviewer, with the groups of their token and their
// sign-in together. It reports false if they may not approve.
func (s Identities) Verdict(pseudonym events.Pseudonym) (v lanes.Verdict, found bool) {
	for _, id := range s.byPseudonym[pseudonym] {
		if Approve.Callers().Include(&id.Token) && !id.Unconfirmed {
			groups := union(v.Groups, id.Groups)
			v, found = id.Verdict(), true
			v.Groups = groups
		}
	}
	return v, found
}

// All returns the identities by name, each token before the sign-in of that name.
func (s Identities) All() (all []*Identity) {
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		all = append(all, s.byPseudonym[s.byName[name].Pseudonym]...)
	}
	return all
}

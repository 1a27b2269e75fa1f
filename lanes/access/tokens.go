package access

import (
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Registry is all that decides which tokens are in force.
type Registry struct {
	Configured []events.Token // one without a SHA256 is a reviewer who only signs in
	Groups     []Group
	Issuer     string // of the OpenID provider, if there is one

	People  map[events.Account]events.Person
	Rotated map[string]events.Token // by name, as the last rotation left each
	Created map[string]events.Token // at run time, by name
	Revoked map[string]bool         // by SHA-256
}

// InForce returns the tokens that work: those of the configuration, those that stand for people who
// may sign in, and those made at run time. It also returns the orphans: tokens made with one that
// has since been revoked or taken out of the configuration, or with another orphan. They do not work.
func (r Registry) InForce() (tokens, orphans []events.Token) {
	byName, hashes := map[string]events.Token{}, map[string]bool{}
	unconfirmed := map[string]bool{} // the makers whose reviewers' tokens do not work for now
	add := func(t events.Token) {
		t = r.rotated(t)
		if _, taken := byName[t.Name]; !taken && !hashes[t.SHA256] && !r.isRevoked(&t) {
			tokens, byName[t.Name], hashes[t.SHA256] = append(tokens, t), t, true
		}
	}
	for _, t := range r.Configured {
		if t.SHA256 == "" {
			byName[t.Name] = t
		} else {
			add(t)
		}
	}
	for _, person := range r.People {
		if t, admitted := r.tokenOf(&person); admitted {
			tokens, hashes[t.SHA256] = append(tokens, t), true
			unconfirmed[t.SHA256] = t.Unconfirmed || !t.Has(events.Admin)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Created)) {
		orphans = append(orphans, r.Created[name])
	}
	for before := -1; before != len(orphans); { // each round takes in another generation
		before = len(orphans)
		orphans = slices.DeleteFunc(orphans, func(t events.Token) bool {
			_, found := byName[t.CreatedBy]
			if t.CreatedWith != "" { // format 1 recorded only the maker's name
				found = hashes[t.CreatedWith]
			}
			if found {
				t.Unconfirmed = t.Role == events.Reviewer && unconfirmed[t.CreatedWith]
				unconfirmed[t.SHA256] = t.Unconfirmed
				add(t)
			}
			return found
		})
	}
	return tokens, orphans
}

// Without returns the registry as it would be if a token were revoked.
func (r Registry) Without(t *events.Token) Registry {
	revoked := map[string]bool{t.SHA256: true}
	maps.Copy(revoked, r.Revoked)
	r.Revoked = revoked
	return r
}

// Anyone reports whether one of the tokens may call the operation.
func Anyone(tokens []events.Token, o Operation) bool {
	return slices.ContainsFunc(tokens, func(t events.Token) bool { return !t.Suspended && !t.Unconfirmed && o.Callers().Include(&t) })
}

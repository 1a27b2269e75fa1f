package access

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Caller is whoever stands behind a request to the gateway. A front end may keep one: the gateway
// checks it afresh for every request.
type Caller struct {
	Name string
	Role events.Role

	// A front end sets these.
	Via     string
	Session string
	Process *events.Process

	identity *Identity // as it was when the caller was authenticated
	token    *string   // behind a pointer, so that printing a Caller does not show it
	hash     string    // of the secret that the caller presented
	signIn   ProviderSignIn
}

// ProviderSignIn is a person's sign-in through the OpenID provider.
type ProviderSignIn interface {
	Key() string // the person's
	Record() events.SignIn
	Check() error
	End()
	Token(binding string) (string, error)
}

// ProviderSignIn returns the sign-in that the caller came by, or nil if they hold a token.
func (c Caller) ProviderSignIn() ProviderSignIn { return c.signIn }

// Credential names what the caller presented. One caller's may end while another's of the same name goes on.
func (c Caller) Credential() string {
	if c.signIn != nil {
		return c.signIn.Record().ID
	}
	return c.hash
}

// Observer returns a caller for the process's own use. It may read and watch, and never decide.
func Observer() Caller {
	token := events.Token{Name: lanes.ViaGateway, Role: events.Reviewer, Roles: []events.ReviewerRole{events.Audit}}
	return Caller{Role: events.Reviewer, identity: &Identity{Token: token, View: Everything(), observer: true}}
}

// Revoked is closed once the caller's token is no longer in force.
func (c Caller) Revoked() <-chan struct{} {
	if c.identity == nil {
		return nil
	}
	return c.identity.revoked
}

// Actor returns the caller as events record it. The caller must have been authenticated.
func (c Caller) Actor() lanes.Actor {
	return lanes.Actor{Name: c.identity.Name, Via: c.Via, Pseudonym: c.identity.Pseudonym}
}

// Verdict returns the caller's decision on a ticket. id is their identity as it stands.
func (c Caller) Verdict(id *Identity, ticket uint64, d api.Decision) lanes.Verdict {
	v := id.Verdict()
	v.By.Via, v.Ticket, v.Digest, v.Reason = c.Via, ticket, d.Digest, d.Reason
	return v
}

// Verdict returns what every decision says of the reviewer who makes it.
func (id *Identity) Verdict() lanes.Verdict {
	return lanes.Verdict{By: lanes.Actor{Name: id.Name, Pseudonym: id.Pseudonym}, Groups: id.Groups, RunTimeReviewer: id.MadeAtRunTime()}
}

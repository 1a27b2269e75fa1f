package gateway

import (
	"crypto/rand"
	"encoding/binary"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/sso"
)

// SignIn gives a reviewer what stands in for their token in a browser. It writes nothing, so it
// works on a gateway that needs a reviewer because it cannot write.
func (g *Gateway) SignIn(who Caller) (access.SignedIn, error) {
	if err := g.Authorize(who, access.SignIn); err != nil {
		return access.SignedIn{}, err
	}
	if in := who.ProviderSignIn(); in != nil {
		return bindToBrowser(in, rand.Text())
	}
	return access.NewSignIn(g.signInSecret(), who, g.opts.Now())
}

// AuthenticateSignIn is Authenticate for a sign-in.
func (g *Gateway) AuthenticateSignIn(given access.SignedIn) (Caller, error) {
	who, _, err := g.checkSignIn(given)
	return who, err
}

// SignOut ends a sign-in for good.
func (g *Gateway) SignOut(given access.SignedIn, via string) error {
	who, signIn, err := g.checkSignIn(given)
	if err != nil {
		return err
	}
	if in := who.ProviderSignIn(); in != nil && in.Record().ID == signIn.ID { // no token of inturn login shares it
		defer in.End()
	}
	who.Via = via
	return g.settings.Change(who.Actor(), events.SignedOut, func(*engine.Snapshot) (events.Body, error) {
		return events.Body{SignIn: &signIn}, nil
	})
}

func (g *Gateway) checkSignIn(given access.SignedIn) (Caller, events.SignIn, error) {
	if err := g.engine.CheckLease(); err != nil {
		return Caller{}, events.SignIn{}, err
	}
	if sso.IsToken(given.Proof) && given.Claims != "" {
		who, err := g.authenticatePerson(given.Proof, given.Claims)
		if err != nil {
			return Caller{}, events.SignIn{}, err
		}
		return who, events.SignIn{ID: given.Claims, Until: who.ProviderSignIn().Record().Until}, nil
	}
	now := g.engine.Snapshot()
	who, signIn, err := now.Identities.CheckSignIn(g.signInSecret(), given, g.opts.Now())
	if _, ended := now.Settings.SignedOut[signIn.ID]; ended {
		return Caller{}, events.SignIn{}, access.ErrNoToken
	}
	return who, signIn, err
}

// signInSecret changes with each restore, which may have lost the record of a signing out.
func (g *Gateway) signInSecret() []byte {
	return binary.AppendUvarint(g.opts.Keys.SignInSecret(), g.engine.Lane(events.ControlLane).Floor)
}

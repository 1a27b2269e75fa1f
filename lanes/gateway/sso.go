package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/sso"
)

func (g *Gateway) newSSO() *sso.Service {
	return sso.New(sso.Options{
		Settings: func() *config.OIDC { return g.Config().OIDC }, Vault: g.Vault, Secret: g.signInSecret,
		Admit: g.admitPerson, Update: g.updatePerson, Lapse: g.lapsePeople,
		Now: g.opts.Now, Logger: g.opts.Logger,
	})
}

// BeginSignIn starts a sign-in through the OpenID provider, which will send the browser back to redirect.
func (g *Gateway) BeginSignIn(ctx context.Context, redirect string, asked api.NewSignIn) (api.PendingSignIn, error) {
	return g.sso.Begin(ctx, redirect, asked)
}

// FinishSignIn trades the provider's code for a bearer token.
func (g *Gateway) FinishSignIn(ctx context.Context, redirect string, code api.SignInCode) (api.SignInToken, error) {
	in, who, err := g.finishSignIn(ctx, redirect, code, access.Status)
	if err != nil {
		return api.SignInToken{}, err
	}
	token, err := in.Token("")
	return api.SignInToken{Name: who.Name, Token: token, ExpiresAt: in.Record().Until}, err
}

// FinishPageSignIn is FinishSignIn for the review page.
func (g *Gateway) FinishPageSignIn(ctx context.Context, redirect string, code api.SignInCode) (access.SignedIn, error) {
	in, _, err := g.finishSignIn(ctx, redirect, code, access.SignIn)
	if err != nil {
		return access.SignedIn{}, err
	}
	return bindToBrowser(in, in.Record().ID)
}

// bindToBrowser returns a sign-in whose token opens only with a cookie. Signing out records that cookie.
func bindToBrowser(in access.ProviderSignIn, cookie string) (access.SignedIn, error) {
	proof, err := in.Token(cookie)
	return access.SignedIn{Claims: cookie, Proof: proof}, err
}

func (g *Gateway) finishSignIn(ctx context.Context, redirect string, code api.SignInCode, op access.Operation) (*sso.SignIn, Caller, error) {
	if err := g.engine.CheckLease(); err != nil {
		return nil, Caller{}, err
	}
	in, err := g.sso.Finish(ctx, redirect, code)
	if err != nil {
		return nil, Caller{}, err
	}
	who, err := g.identities().SignedIn(in, "")
	if err = cmp.Or(err, g.Authorize(who, op)); err != nil {
		in.End()
	}
	return in, who, err
}

// authenticatePerson returns the caller behind the token of a sign-in through the provider.
func (g *Gateway) authenticatePerson(token, cookie string) (Caller, error) {
	if _, out := g.engine.Snapshot().Settings.SignedOut[cookie]; out {
		return Caller{}, access.ErrNoToken
	}
	in, err := g.sso.Open(token, cookie)
	if err != nil {
		return Caller{}, err
	}
	if err := in.Resume(g.ctx); err != nil {
		return Caller{}, err
	}
	return g.identities().SignedIn(in, token)
}

// admitPerson records what the provider says at a sign-in. It keeps nothing of a stranger who is in no listed group.
func (g *Gateway) admitPerson(p sso.Profile) (key string, _ error) {
	var admitted bool
	err := g.recordPerson(func(s *engine.Snapshot) (events.Person, bool) {
		person, known := s.Settings.People[p.Account]
		if !known {
			person = events.Person{Issuer: p.Issuer, Subject: p.Subject, Name: access.PersonName(p.Name, p.Account, g.opts.Keys)}
		}
		if !known || s.Settings.RevokedTokens[person.Key] {
			person.Key = events.HashToken(rand.Text())
		}
		person.Groups, person.Unconfirmed = p.Groups, false
		key, admitted = person.Key, s.Tokens().Admits(&person)
		return person, known || admitted
	})
	if err == nil && !admitted {
		err = api.Errorf(http.StatusForbidden, "you are in no group that this gateway lists, or were revoked; "+
			"ask its operator for access, and quote your subject, %.300q", p.Subject)
	}
	return key, err
}

func (g *Gateway) updatePerson(key string, p sso.Profile) error {
	if g.engine.Snapshot().Settings.RevokedTokens[key] {
		return sso.ErrWithdrawn
	}
	return g.recordPerson(func(s *engine.Snapshot) (events.Person, bool) {
		person := s.Settings.People[p.Account]
		person.Groups, person.Unconfirmed = p.Groups, false
		return person, person.Key == key
	})
}

// lapsePeople marks those as unconfirmed whom the provider has not described for too long.
func (g *Gateway) lapsePeople(overdue func(events.Account) bool) error {
	for account, person := range g.engine.Snapshot().Settings.People {
		if person.Unconfirmed || !overdue(account) {
			continue
		}
		person.Unconfirmed = true
		if err := g.recordPerson(func(*engine.Snapshot) (events.Person, bool) { return person, true }); err != nil {
			return err
		}
	}
	return nil
}

var errNoChange = errors.New("nothing has changed")

// recordPerson records the person that describe returns, if it wants that and they have changed. It
// returns once every lane has withdrawn what they may approve no more.
func (g *Gateway) recordPerson(describe func(*engine.Snapshot) (_ events.Person, wanted bool)) error {
	change := func(s *engine.Snapshot) (events.Body, error) {
		person, wanted := describe(s)
		if old := s.Settings.People[person.Account()]; !wanted || old.Key == person.Key && old.Unconfirmed == person.Unconfirmed && slices.Equal(old.Groups, person.Groups) {
			return events.Body{}, errNoChange
		}
		return events.Body{Person: &person}, nil
	}
	_, err := change(g.engine.Snapshot()) // most find nothing new, and need no lane that can be written
	if err == nil {
		err = g.settings.Change(engine.Self, events.PersonUpdated, change)
	}
	if errors.Is(err, errNoChange) {
		return nil
	}
	return err
}

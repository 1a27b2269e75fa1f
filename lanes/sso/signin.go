package sso

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// perPerson bounds the sign-ins of one person that are rechecked in the background. An older one
	// is taken up again when it is next used.
	perPerson = 8
	// retryAfter is how soon a provider that did not answer is asked again.
	retryAfter = 5 * time.Second
)

var (
	errEnded       = api.Errorf(http.StatusUnauthorized, "the sign-in has ended; sign in again")
	errUnconfirmed = api.Errorf(http.StatusUnauthorized, "the OpenID provider has not confirmed your groups for too long; "+
		"sign in again once it answers, or use a token")
)

// SignIn is one person's sign-in. It works only while the provider goes on confirming it.
type SignIn struct {
	service *Service
	sealed  *sealed

	confirmed atomic.Int64 // when the provider last answered, in Unix nanoseconds
	ended     atomic.Bool
	withdrawn atomic.Bool // the provider will tell no more of it

	asking sync.Mutex // held while the provider is asked, as it may replace the grant
	grant  grant
	retry  time.Time // when to ask again after a failure
}

// keep returns the live sign-in for what a token holds. confirmed is zero if the provider has yet to be asked.
func (s *Service) keep(content *sealed, confirmed time.Time) *SignIn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.live[content.ID]; known != nil {
		return known
	}
	var own []*SignIn
	for _, other := range s.live {
		if other.sealed.Key == content.Key && !other.ended.Load() {
			own = append(own, other)
		}
	}
	if len(own) >= perPerson {
		delete(s.live, slices.MinFunc(own, func(a, b *SignIn) int { return a.sealed.Until.Compare(b.sealed.Until) }).sealed.ID)
	}
	in := &SignIn{service: s, sealed: content, grant: content.Grant}
	if !confirmed.IsZero() {
		in.confirmed.Store(confirmed.UnixNano())
	}
	s.live[content.ID] = in
	return in
}

// Record names the sign-in in the log.
func (in *SignIn) Record() events.SignIn { return in.sealed.SignIn }

// Key is the person's.
func (in *SignIn) Key() string { return in.sealed.Key }

// End refuses the sign-in until this process ends.
func (in *SignIn) End() { in.ended.Store(true) }

// Check refuses a sign-in that has ended, or that has missed two rechecks. It asks nobody.
func (in *SignIn) Check() error {
	settings, now := in.service.opts.Settings(), in.service.opts.Now()
	switch {
	case settings == nil || in.ended.Load() || !now.Before(in.sealed.Until):
		return errEnded
	case overdue(settings, in.confirmedAt(), now):
		return errUnconfirmed
	}
	return nil
}

func (in *SignIn) confirmedAt() time.Time { return time.Unix(0, in.confirmed.Load()) }

// Resume is Check for a request. After a restart it first asks the provider.
func (in *SignIn) Resume(ctx context.Context) error {
	if in.confirmed.Load() == 0 {
		in.recheck(ctx)
	}
	return in.Check()
}

// recheck reads the person's groups again, if that is due.
func (in *SignIn) recheck(ctx context.Context) {
	in.asking.Lock()
	defer in.asking.Unlock()
	s, began, settings := in.service, in.service.opts.Now(), in.service.opts.Settings()
	if in.withdrawn.Load() || began.Before(in.retry) || settings != nil && began.Before(settings.Recheck.After(in.confirmedAt())) {
		return
	}
	var profile Profile
	err := s.ask(ctx, func(ctx context.Context, p *provider) (err error) {
		if p.Issuer != in.sealed.Issuer { // the grant is a secret of the old provider
			return ErrWithdrawn
		}
		profile, in.grant, err = p.reread(ctx, in.sealed.Subject, in.grant)
		return err
	})
	if err == nil && profile.source == unseen && in.sealed.Source == inToken {
		err = ErrWithdrawn // that the groups cannot be read does not mean that there are none
	}
	if err == nil {
		if err = s.record(profile.Account, func() error { return s.opts.Update(in.sealed.Key, profile) }); err != nil {
			in.confirmed.Store(1) // the groups on record are known to be wrong
		}
	}
	switch {
	case err == nil:
		in.confirmed.Store(began.UnixNano())
	case errors.Is(err, ErrWithdrawn), errors.Is(err, errOff):
		in.End()
		in.withdrawn.Store(true)
	default:
		in.retry = s.opts.Now().Add(retryAfter)
		if ctx.Err() == nil {
			s.opts.Logger.Warn("cannot read a reviewer's groups from the OpenID provider", "error", err)
		}
	}
}

// Run rechecks the sign-ins as they fall due, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for clock.Sleep(ctx, time.Second) {
		s.Recheck(ctx)
	}
}

// Recheck is one round of Run. It ends early if the provider is slow, so that lapses are not put off.
func (s *Service) Recheck(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	began := s.opts.Now()
	for _, in := range s.watched() {
		if s.opts.Now().Sub(began) > providerTimeout {
			break
		}
		group.Go(func() error {
			in.recheck(ctx)
			return nil
		})
	}
	_ = group.Wait() // none fails
	if ctx.Err() == nil {
		s.lapse()
	}
}

// watched returns the sign-ins to recheck, and forgets those that are of no more use. A person's
// newest is rechecked even after its end, since that alone can show that they have left a group.
func (s *Service) watched() (all []*SignIn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	newest := map[string]*SignIn{}
	for _, in := range s.live {
		if other := newest[in.Key()]; !in.withdrawn.Load() && (other == nil || in.sealed.Until.After(other.sealed.Until)) {
			newest[in.Key()] = in
		}
	}
	for id, in := range s.live {
		switch runOut := !s.opts.Now().Before(in.sealed.Until); {
		case newest[in.Key()] == in, !runOut && !in.ended.Load():
			all = append(all, in)
		case runOut:
			delete(s.live, id)
		}
	}
	return all
}

package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// atOnce bounds the sign-ins that wait for the provider, which anyone can begin, and the rechecks too.
const atOnce = 16

// Options are what sign-ins need of the gateway.
type Options struct {
	Settings func() *config.OIDC // nil while single sign-on is off
	Vault    config.Vault
	Secret   func() []byte // seals sign-ins; when it changes they all end
	// Admit records what the provider says at a new sign-in and returns the person's key, or refuses them.
	Admit func(Profile) (key string, _ error)
	// Update records what it says later of the person with this key. It gives [ErrWithdrawn] for one who is revoked.
	Update func(key string, p Profile) error
	// Lapse records that the people who are overdue are unconfirmed, until the next Admit or Update.
	Lapse  func(overdue func(events.Account) bool) error
	Now    func() time.Time
	Logger *slog.Logger
}

// Service begins, finishes and rechecks sign-ins. It keeps nothing between the first two steps, so
// any node of a cluster can take either.
type Service struct {
	opts     Options
	provider atomic.Pointer[provider]
	waiting  *semaphore.Weighted

	mu   sync.Mutex
	live map[string]*SignIn // by id

	people people
}

// New returns a service. It contacts no provider.
func New(o Options) *Service {
	return &Service{opts: o, waiting: semaphore.NewWeighted(atOnce), live: map[string]*SignIn{}, people: newPeople(o.Now())}
}

var errOff = problem.BadInput("this gateway has no single sign-on; use a token, or add oidc to its configuration")

// ask runs one exchange with the provider in force.
func (s *Service) ask(ctx context.Context, exchange func(context.Context, *provider) error) error {
	settings, p := s.opts.Settings(), s.provider.Load()
	if settings == nil {
		return errOff
	}
	if p == nil || p.OIDC != settings {
		p = &provider{OIDC: settings, vault: s.opts.Vault}
		s.provider.Store(p)
	}
	ctx, cancel := context.WithTimeout(oidc.ClientContext(ctx, client), providerTimeout)
	defer cancel()
	return exchange(ctx, p)
}

// askForStranger is ask for someone who is not known yet. The cause of a failure goes only to the log.
func (s *Service) askForStranger(ctx context.Context, exchange func(context.Context, *provider) error) error {
	if !s.waiting.TryAcquire(1) {
		return api.Errorf(http.StatusTooManyRequests, "%d sign-ins are waiting for the OpenID provider; try again in a moment", atOnce)
	}
	defer s.waiting.Release(1)
	switch err := s.ask(ctx, exchange); {
	case err == nil || problem.Is(err):
		return err
	case errors.Is(err, ErrWithdrawn):
		return api.Errorf(http.StatusUnauthorized, "the OpenID provider did not accept this sign-in, which may have been used or have run out; sign in again")
	default:
		s.opts.Logger.Warn("a sign-in through the OpenID provider failed", "error", err)
		return api.Errorf(http.StatusBadGateway, "the OpenID provider cannot be used just now, and the gateway's log says why; tokens still work")
	}
}

// Begin starts a sign-in that the provider will send back to redirect.
func (s *Service) Begin(ctx context.Context, redirect string, asked api.NewSignIn) (api.PendingSignIn, error) {
	begun := api.PendingSignIn{State: newState(asked.Port), Verifier: oauth2.GenerateVerifier()}
	err := s.askForStranger(ctx, func(ctx context.Context, p *provider) (err error) {
		// Any local program can listen on a port, so such a sign-in must not finish unnoticed.
		begun.URL, err = p.authURL(ctx, redirect, begun.State, begun.Verifier, asked.Port != 0)
		return err
	})
	return begun, err
}

// PortOf returns the loopback port on which the program that began a sign-in waits, or 0 for the review page.
func PortOf(state string) uint16 {
	digits, _, _ := strings.Cut(state, ".")
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(port)
}

// Finish trades the provider's code for a sign-in.
func (s *Service) Finish(ctx context.Context, redirect string, given api.SignInCode) (*SignIn, error) {
	if given.Code == "" || given.Verifier == "" {
		return nil, problem.BadInput(`give the provider's "code" and the "verifier" that the sign-in began with`)
	}
	var profile Profile
	var g grant
	err := s.askForStranger(ctx, func(ctx context.Context, p *provider) (err error) {
		profile, g, err = p.exchange(ctx, redirect, given.Code, given.Verifier)
		return err
	})
	if err != nil {
		return nil, err
	}
	var key string
	err = s.record(profile.Account, func() (err error) {
		key, err = s.opts.Admit(profile)
		return err
	})
	if err != nil {
		return nil, err
	}
	now := s.opts.Now()
	signIn := s.keep(&sealed{
		SignIn: events.SignIn{ID: rand.Text(), Until: now.Add(access.SignInLife).UTC()},
		Key:    key, Issuer: profile.Issuer, Subject: profile.Subject, Source: profile.source, Grant: g,
	}, now)
	return signIn, nil
}

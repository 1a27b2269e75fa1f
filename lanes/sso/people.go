package sso

import (
	"cmp"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// people knows when the provider last described each person. A person's grants and tokens outlast
// their sign-ins, and must not outlast that description by much.
type people struct {
	mu      sync.Mutex // held while one is recorded, so that a lapse cannot overtake a confirmation
	heard   map[events.Account]time.Time
	started time.Time // stands in for those not heard of since
	failing bool      // the last lapse could not be recorded
}

func newPeople(now time.Time) people {
	return people{heard: map[events.Account]time.Time{}, started: now}
}

// overdue reports whether two rechecks have been missed since a confirmation.
func overdue(settings *config.OIDC, confirmed, now time.Time) bool {
	return now.Sub(confirmed) > 2*time.Duration(settings.Recheck)+providerTimeout
}

// record runs store, which puts on record what the provider has just said of a person.
func (s *Service) record(account events.Account, store func() error) error {
	s.people.mu.Lock()
	defer s.people.mu.Unlock()
	err := store()
	if err == nil {
		s.people.heard[account] = s.opts.Now()
	}
	return err
}

// lapse puts on record who is overdue.
func (s *Service) lapse() {
	settings, now, p := s.opts.Settings(), s.opts.Now(), &s.people
	if settings == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	err := s.opts.Lapse(func(account events.Account) bool { return overdue(settings, cmp.Or(p.heard[account], p.started), now) })
	if err != nil && !p.failing {
		s.opts.Logger.Warn("cannot record that the OpenID provider has stopped confirming a reviewer", "error", err)
	}
	p.failing = err != nil
}

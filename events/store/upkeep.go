package store

import (
	"context"
	"errors"
	"time"
)

// retryAfter is the pause between tries to write again.
const retryAfter = time.Second

// maintain does the background work, and sleeps when there is none.
func (s *Store) maintain() {
	timer, quiet := time.NewTimer(0), time.NewTimer(restAfter)
	defer timer.Stop()
	defer quiet.Stop()
	started := time.After(restAfterStart)
	var moveAt time.Time
	failing := false
	for {
		select {
		case <-s.stop:
			return
		case <-started:
			s.rest()
			continue
		case <-quiet.C:
			s.rest()
			continue
		case <-s.wake:
		case <-timer.C:
		}
		wait, err := s.tend(context.Background(), &moveAt)
		if err != nil {
			wait = retryAfter
			s.mu.Lock()
			s.backlog.announce()
			s.mu.Unlock()
		}
		if err != nil && !failing {
			s.options.Logger.Error("the log cannot be written", "error", err)
		} else if err == nil && failing {
			s.options.Logger.Info("the log can be written again")
		}
		failing = err != nil
		timer.Reset(wait)
		quiet.Reset(restAfter)
	}
}

// tend does what is due, and returns how long it is until more will be.
func (s *Store) tend(ctx context.Context, moveAt *time.Time) (time.Duration, error) {
	if err := s.recoverFromFault(ctx); err != nil {
		return 0, err
	}
	if err := s.shelve(ctx); err != nil {
		return 0, err
	}
	s.mu.Lock()
	waiting, due := len(s.backlog.lanes) > 0, s.backlog.isDue()
	s.mu.Unlock()
	if !waiting {
		*moveAt = time.Time{}
		return s.retireIdlest(ctx)
	}
	if moveAt.IsZero() {
		*moveAt = time.Now().Add(s.options.MoveAfter)
	}
	if due || !time.Now().Before(*moveAt) {
		if err := s.moveBacklog(ctx); err != nil {
			return 0, err
		}
		*moveAt = time.Time{}
		_, err := s.retireIdlest(ctx)
		return 0, err
	}
	wait, err := s.retireIdlest(ctx)
	return min(wait, time.Until(*moveAt)), err
}

func (s *Store) wakeUpkeep() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// admit waits until the store can take an append, or says why it cannot.
func (s *Store) admit(ctx context.Context) error {
	for {
		s.mu.Lock()
		refusal, full, shrunk := s.refusalLocked(), s.backlog.isFull(), s.backlog.shrunk
		s.mu.Unlock()
		switch {
		case errors.Is(refusal, ErrClosed):
			return refusal
		case refusal != nil:
			if err := s.recoverFromFault(ctx); err != nil {
				return err
			}
			continue
		case !full:
			return ctx.Err()
		}
		if err := s.Health(); err != nil {
			return err
		}
		select {
		case <-shrunk:
		case <-s.stop:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

package lanes

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// The pause after a first attempt, by how it ended. Each later pause is longer.
const (
	pauseUnsent  = 200 * time.Millisecond
	pauseRefused = time.Second
	// pauseInDoubt gives the target time to finish. While it works, it would only refuse a repeat.
	pauseInDoubt = 3 * time.Second
)

// retry says whether an attempt that did not succeed is followed by another. If so, it returns the
// outcome of this attempt and the pause before the next, and otherwise an empty outcome.
func (d *decision) retry(t *Ticket, evidence events.Evidence) (ended events.Outcome, pause time.Duration) {
	policy := &t.Admission().Policy
	inDoubt := t.InDoubt || evidence.Outcome == events.Unknown
	switch {
	case evidence.Unsent:
		ended, pause = events.Failed, grow(pauseUnsent, 2, t.Attempt, 30*time.Second)
	case evidence.Refused:
		ended, pause = events.Refused, grow(pauseRefused, 2, t.Attempt, 30*time.Second)
	case inDoubt && t.Accepted.Idempotent:
		ended = events.Unknown
	default:
		return "", 0
	}
	if inDoubt {
		first := min(pauseInDoubt, time.Duration(policy.RetryWindow)/5) // a short window has room for two
		pause = grow(first, 3, t.Attempt, 2*time.Minute)
	}
	pause = max(pause, evidence.RetryAfter)
	if t.Phase != Sending || t.Attempt >= policy.Attempts || !d.now.Add(pause).Before(policy.RetryWindow.After(t.FirstSentAt)) {
		return "", 0
	}
	return ended, pause
}

// grow returns the nth pause of a series in which each is factor times the one before.
func grow(first time.Duration, factor, n int, longest time.Duration) time.Duration {
	pause := first
	for ; n > 1 && pause < longest; n-- {
		pause *= time.Duration(factor)
	}
	return min(pause, longest)
}

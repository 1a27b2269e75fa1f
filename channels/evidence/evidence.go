// Package evidence words what every channel may have to report of an attempt.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// MaxDetailBytes bounds an explanation, which may quote the target.
const MaxDetailBytes = 1024

// Overridden gives the policy the last word on an HTTP status or an exit status.
func Overridden(policy *events.Policy, status int, usual events.Outcome) events.Outcome {
	if outcome, ok := policy.Outcomes[status]; ok {
		return outcome
	}
	return usual
}

// Unsent is the evidence for a call of which nothing reached the target.
func Unsent(err error) events.Evidence {
	return events.Evidence{Outcome: events.Failed, Unsent: true, Detail: Brief("nothing was sent: " + err.Error())}
}

// Unanswered is the evidence for a call that may have reached the target.
func Unanswered(ctx context.Context, policy *events.Policy, err error) events.Evidence {
	return events.Evidence{Outcome: events.Unknown, Detail: Brief("sent, but " + Interruption(ctx, policy, err))}
}

// Interruption says why an answer did not come, or did not end.
func Interruption(ctx context.Context, policy *events.Policy, err error) string {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Sprintf("the timeout of %s passed before the answer was complete", policy.Timeout)
	case ctx.Err() != nil:
		return "the gateway stopped waiting before the answer was complete"
	default:
		return err.Error()
	}
}

// ConnectionLost is the error for an answer that broke off.
func ConnectionLost(cause error) error {
	return fmt.Errorf("the connection was lost before the answer was complete: %w", cause)
}

// Brief makes text that is free of secrets fit to be stored.
func Brief(text string) string {
	if len(text) > MaxDetailBytes {
		text = text[:MaxDetailBytes] + "…"
	}
	return ValidText(text)
}

// ValidText replaces what is not UTF-8.
func ValidText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// Sentences joins two explanations, either of which may be empty.
func Sentences(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// NoStatus is the evidence of a poll that says nothing about the work.
func NoStatus(why string) events.Evidence {
	return events.Evidence{Detail: Brief("the poll gave no status: " + why)}
}

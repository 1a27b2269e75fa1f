package channels

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// maxDetailBytes bounds an explanation, which may quote the target.
const maxDetailBytes = 1024

// exitOutcome is the table of evidence for SSH.
func exitOutcome(status int) events.Outcome {
	if status == 0 {
		return events.Succeeded
	}
	return events.Failed
}

// overridden gives the policy the last word on an HTTP status or an exit status.
func overridden(policy *events.Policy, status int, usual events.Outcome) events.Outcome {
	if outcome, ok := policy.Outcomes[status]; ok {
		return outcome
	}
	return usual
}

// unsent is the evidence for a call of which nothing reached the target.
func unsent(err error) events.Evidence {
	return events.Evidence{Outcome: events.Failed, Unsent: true, Detail: brief("nothing was sent: " + err.Error())}
}

// unanswered is the evidence for a call that may have reached the target.
func unanswered(ctx context.Context, policy *events.Policy, err error) events.Evidence {
	return events.Evidence{Outcome: events.Unknown, Detail: brief("sent, but " + interruption(ctx, policy, err))}
}

// interruption says why an answer did not come, or did not end.
func interruption(ctx context.Context, policy *events.Policy, err error) string {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Sprintf("the timeout of %s passed before the answer was complete", policy.Timeout)
	case ctx.Err() != nil:
		return "the gateway stopped waiting before the answer was complete"
	default:
		return err.Error()
	}
}

func connectionLost(cause error) error {
	return fmt.Errorf("the connection was lost before the answer was complete: %w", cause)
}

// brief makes text that is free of secrets fit to be stored.
func brief(text string) string {
	if len(text) > maxDetailBytes {
		text = text[:maxDetailBytes] + "…"
	}
	return validText(text)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// sentences joins two explanations, either of which may be empty.
func sentences(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

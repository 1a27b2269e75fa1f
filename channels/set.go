package channels

import (
	"context"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/events"
)

// Set holds a sender for each target of one configuration. It is safe for concurrent use.
type Set struct {
	targets map[string]Target
	senders map[string]*sharedSender
	secrets *secretReader
	close   func()
}

// Send makes one attempt, within the policy's timeout. See [Sender].
func (s *Set) Send(ctx context.Context, d Dispatch) events.Evidence {
	sender, err := s.SenderFor(d.Call)
	if err != nil {
		return evidence.Unsent(err)
	}
	return s.within(ctx, d, sender.Send)
}

// Poll asks once, within the policy's timeout, whether the work that a call began has ended. See [Poller].
func (s *Set) Poll(ctx context.Context, d Dispatch, path string) events.Evidence {
	sender, err := s.SenderFor(d.Call)
	if err != nil {
		return evidence.NoStatus(err.Error())
	}
	poller, ok := sender.(Poller)
	if !ok {
		return evidence.NoStatus("a call over " + d.Call.ChannelName() + " cannot be polled")
	}
	return s.within(ctx, d, func(ctx context.Context, d Dispatch) events.Evidence { return poller.Poll(ctx, d, path) })
}

// within runs one exchange with a target under the policy's timeout, with all secrets known.
func (s *Set) within(ctx context.Context, d Dispatch, exchange func(context.Context, Dispatch) events.Evidence) events.Evidence {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(d.Policy.Timeout))
	defer cancel()
	s.secrets.refresh()
	e := exchange(ctx, d)
	if e.Result != nil {
		e.Result.Channel = d.Call.Channel
	}
	return e
}

// Check reads a target's secrets and connects to it, but sends no call. The error wraps
// [secret.ErrNoVault] if a secret is in a closed vault.
func (s *Set) Check(ctx context.Context, target string) error {
	sender, ok := s.senders[target]
	if !ok {
		return fmt.Errorf("the configuration has no target %s", target)
	}
	return sender.Check(ctx)
}

// Close closes the senders that no later set has taken over. Calls in flight go on.
func (s *Set) Close() { s.close() }

// SenderFor returns the sender of a call's target. It refuses a call that would not go where its card said.
func (s *Set) SenderFor(call *events.Call) (Sender, error) {
	target, ok := s.targets[call.Target]
	switch {
	case !ok:
		return nil, fmt.Errorf("the configuration no longer has a target %s", call.Target)
	case target.Destination() != call.Destination || target.Channel().Info().Name != call.ChannelName():
		return nil, fmt.Errorf("the call is for %s, but target %s is now %s", call.Destination, call.Target, target.Destination())
	}
	return s.senders[call.Target].Sender, nil
}

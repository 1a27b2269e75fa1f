package channels

import (
	"context"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// Set holds a channel to each target of one configuration. It is safe for concurrent use.
type Set struct {
	targets  map[string]*config.Target
	channels map[string]channel
	secrets  *secretReader
}

// channel reaches one target. What it returns holds no secret.
type channel interface {
	send(context.Context, Dispatch) events.Evidence
	check(context.Context) error
	close()
}

// Connector makes the [Set] of each configuration that a gateway loads. It remembers secrets from
// one to the next, so that a reload ends the redaction of none. The zero value is ready for use.
type Connector struct{ known knownSecrets }

// New is [Connector.Connect] for a program that has only one configuration.
func New(cfg *config.Config, vault config.Vault) (*Set, error) {
	return new(Connector).Connect(cfg, vault)
}

// Connect prepares the channels of a configuration. It connects to nothing and reads no secret: both
// happen when a call is sent. The vault may be nil when no gateway is running.
func (c *Connector) Connect(cfg *config.Config, vault config.Vault) (*Set, error) {
	s := &Set{targets: cfg.Targets, channels: make(map[string]channel, len(cfg.Targets))}
	s.secrets = newSecretReader(&c.known, cfg, vault)
	for name, target := range cfg.Targets {
		keys := &keyring{target: name, vault: vault, known: &c.known}
		if target.IsSSH() {
			s.channels[name] = newSSHChannel(target, keys, cfg.Limits.ResultBytes)
			continue
		}
		web, err := newHTTPChannel(target, keys, cfg.Limits.ResultBytes)
		if err != nil {
			return nil, fmt.Errorf("target %s: %w", name, err)
		}
		s.channels[name] = web
	}
	return s, nil
}

// Send makes one attempt, within the policy's timeout. The outcome is empty when the policy has an
// Until and the target has begun the work; Evidence.Poll then holds the path for [Set.Poll].
func (s *Set) Send(ctx context.Context, d Dispatch) events.Evidence {
	c, err := s.channelFor(d.Call)
	if err != nil {
		return unsent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(d.Policy.Timeout))
	defer cancel()
	s.secrets.refresh()
	return c.send(ctx, d)
}

// Poll asks once, with a GET, whether the work that a call began has ended. The outcome is empty
// while it has not. Without a usable answer Evidence.Poll is nil too, and Evidence.Detail says why.
func (s *Set) Poll(ctx context.Context, d Dispatch, path string) events.Evidence {
	c, err := s.channelFor(d.Call)
	if err != nil {
		return noWord(err.Error())
	}
	web, ok := c.(*httpChannel)
	if !ok || d.Policy.Until == nil {
		return noWord("only an HTTP call whose action has an until can be polled")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(d.Policy.Timeout))
	defer cancel()
	s.secrets.refresh()
	return web.poll(ctx, d, path)
}

// Check reads a target's secrets and connects to it, as far as TLS or the SSH login. It sends no
// request and no command. The error wraps [config.ErrNoVault] if a secret is in a closed vault.
func (s *Set) Check(ctx context.Context, target string) error {
	c, ok := s.channels[target]
	if !ok {
		return fmt.Errorf("the configuration has no target %s", target)
	}
	return c.check(ctx)
}

// Close drops the idle connections. Calls in flight go on, and close theirs when they end.
func (s *Set) Close() {
	for _, c := range s.channels {
		c.close()
	}
}

// channelFor refuses a call that would not go where its card said.
func (s *Set) channelFor(call *events.Call) (channel, error) {
	target, ok := s.targets[call.Target]
	switch {
	case !ok:
		return nil, fmt.Errorf("the configuration no longer has a target %s", call.Target)
	case target.Destination != call.Destination || target.IsSSH() != call.IsSSH():
		return nil, fmt.Errorf("the call is for %s, but target %s is now %s",
			call.Destination, call.Target, target.Destination)
	}
	return s.channels[call.Target], nil
}

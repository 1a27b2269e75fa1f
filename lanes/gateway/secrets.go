package gateway

import (
	"context"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
)

// SetSecret stores a value in the vault, for the next attempt that needs it.
func (g *Gateway) SetSecret(_ context.Context, who Caller, name string, v api.SecretValue) error {
	return g.changeSetting(who, access.SetSecret, events.SecretSet, func(s *engine.Snapshot, _ *access.Identity) (events.Body, error) {
		return g.vault(s).SetEvent(name, v.Value)
	})
}

// RemoveSecret takes a secret out of use.
func (g *Gateway) RemoveSecret(_ context.Context, who Caller, name string) error {
	return g.changeSetting(who, access.RemoveSecret, events.SecretRemoved, func(s *engine.Snapshot, _ *access.Identity) (events.Body, error) {
		return g.vault(s).RemoveEvent(name)
	})
}

// Secrets lists the vault's entries without their values.
func (g *Gateway) Secrets(_ context.Context, who Caller) (api.Secrets, error) {
	if err := g.Authorize(who, access.Secrets); err != nil {
		return api.Secrets{}, err
	}
	return g.vault(g.engine.Snapshot()).List(), nil
}

// Vault returns a secret's value, for channels and notices. No front end may expose it.
func (g *Gateway) Vault(name string) ([]byte, error) {
	return g.vault(g.engine.Snapshot()).Open(name)
}

func (g *Gateway) vault(s *engine.Snapshot) access.Vault {
	return access.Vault{Keys: g.opts.Keys, Entries: s.Settings.Secrets}
}

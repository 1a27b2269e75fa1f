package gateway

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Vault returns a secret's value. It is a config.Vault, and no door may expose it.
func (g *Gateway) Vault(name string) ([]byte, error) {
	set := g.regime.Load().settings.Secrets[name]
	if set == nil {
		return nil, fmt.Errorf("the vault has no secret %s; an admin stores it with `inturn secret set %[1]s`", name)
	}
	return g.parts.Keys.OpenSecret(*set.Secret)
}

// SetSecret stores a value in the vault, for the next attempt that needs it.
func (g *Gateway) SetSecret(_ context.Context, who Caller, name string, v api.SecretValue) error {
	return g.set(who, access.SetSecret, events.SecretSet, func(*regime) (events.Body, error) {
		switch {
		case !api.IsSecretName(name):
			return events.Body{}, badInput("%.200q cannot name a secret; use only letters, digits, - and _", name)
		case v.Value == "":
			return events.Body{}, badInput("the value is empty; give it on standard input")
		}
		sealed := g.parts.Keys.SealSecret(name, []byte(v.Value))
		return events.Body{Secret: &sealed}, checkText("the value", v.Value, api.MaxSecretBytes)
	})
}

// RemoveSecret takes a secret out of use.
func (g *Gateway) RemoveSecret(_ context.Context, who Caller, name string) error {
	return g.set(who, access.RemoveSecret, events.SecretRemoved, func(now *regime) (events.Body, error) {
		if now.settings.Secrets[name] == nil {
			return events.Body{}, api.Errorf(http.StatusNotFound, "the vault has no secret %.200q; `inturn secret list` shows them", name)
		}
		return events.Body{Secret: &events.Secret{Name: name}}, nil
	})
}

// Secrets lists the vault's entries without their values.
func (g *Gateway) Secrets(_ context.Context, who Caller) (api.Secrets, error) {
	if _, err := g.allow(who, access.Secrets); err != nil {
		return api.Secrets{}, err
	}
	list, secrets := api.Secrets{Secrets: []api.Secret{}}, g.regime.Load().settings.Secrets
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		list.Secrets = append(list.Secrets, api.Secret{Name: name, SetBy: secrets[name].Actor, SetAt: secrets[name].Time})
	}
	return list, nil
}

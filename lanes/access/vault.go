package access

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// Vault is the secrets that admins have stored in the log, as they stand at one moment.
type Vault struct {
	Keys    *events.Keys
	Entries map[string]*events.Event // by name, the event that set each
}

// Open returns a secret's value. It is for channels, and never for a caller.
func (v Vault) Open(name string) ([]byte, error) {
	set := v.Entries[name]
	if set == nil {
		return nil, fmt.Errorf("the vault has no secret %s; an admin stores it with `inturn secret set %[1]s`", name)
	}
	return v.Keys.OpenSecret(*set.Secret)
}

// List returns the entries by name, without their values.
func (v Vault) List() api.Secrets {
	secrets := []api.Secret{}
	for _, name := range slices.Sorted(maps.Keys(v.Entries)) {
		secrets = append(secrets, api.Secret{Name: name, SetBy: v.Entries[name].Actor, SetAt: v.Entries[name].Time})
	}
	return api.Secrets{Secrets: secrets}
}

// SetEvent returns the body of the event that stores a value.
func (v Vault) SetEvent(name, value string) (events.Body, error) {
	switch {
	case !api.IsSecretName(name):
		return events.Body{}, problem.BadInput("%.200q cannot name a secret; use only letters, digits, - and _", name)
	case value == "":
		return events.Body{}, problem.BadInput("the value is empty; give it on standard input")
	}
	sealed := v.Keys.SealSecret(name, []byte(value))
	return events.Body{Secret: &sealed}, problem.CheckText("the value", value, api.MaxSecretBytes)
}

// RemoveEvent returns the body of the event that takes a secret out of use.
func (v Vault) RemoveEvent(name string) (events.Body, error) {
	if v.Entries[name] == nil {
		return events.Body{}, api.Errorf(http.StatusNotFound, "the vault has no secret %.200q; `inturn secret list` shows them", name)
	}
	return events.Body{Secret: &events.Secret{Name: name}}, nil
}

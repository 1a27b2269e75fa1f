package channels

import (
	"errors"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/events/redact"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// Keyring reads the secrets of one target and remembers each, so that none can be used without
// being redacted.
type Keyring struct {
	target  string
	vault   atomic.Pointer[secret.Vault] // replaced when a reload keeps the sender
	known   *knownSecrets
	current atomic.Pointer[versionedRedactor]
}

type versionedRedactor struct {
	*redact.Redactor
	version uint64
}

// Secret reads a secret afresh.
func (k *Keyring) Secret(s secret.Source) (string, error) {
	value, err := k.Public(s)
	if err != nil {
		return "", err
	}
	return k.Remember(value), nil
}

// Setting returns a setting's text, or reads its secret afresh.
func (k *Keyring) Setting(s secret.Setting) (string, error) {
	if s.Source == nil {
		return s.Text, nil
	}
	return k.Secret(*s.Source)
}

// Public reads a value that is kept like a secret but may be shown, such as a certificate.
func (k *Keyring) Public(s secret.Source) (string, error) {
	value, err := s.Value(*k.vault.Load())
	return string(value), err
}

// Remember adds a secret, or something derived from one, to those that are redacted.
func (k *Keyring) Remember(value string) string {
	k.known.add(k.target, value)
	return value
}

// Redactor returns what removes the known secrets from this target's answers.
func (k *Keyring) Redactor() *redact.Redactor {
	current := k.current.Load()
	if current == nil || current.version != k.known.version.Load() {
		current = new(versionedRedactor)
		current.Redactor, current.version = k.known.redactor(k.target)
		k.current.Store(current)
	}
	return current.Redactor
}

// Clean returns err, or its text alone, redacted, if that holds a secret.
func (k *Keyring) Clean(err error) error {
	if err == nil {
		return nil
	}
	if text := k.Redactor().AnyCase(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}

package channels

import (
	"errors"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/events/redact"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// keyring reads the secrets of one target and remembers each, so that none can be used without
// being redacted.
type keyring struct {
	target  string
	vault   config.Vault
	known   *knownSecrets
	current atomic.Pointer[versionedRedactor]
}

type versionedRedactor struct {
	*redact.Redactor
	version uint64
}

// secret reads a secret afresh.
func (k *keyring) secret(s config.Secret) (string, error) {
	value, err := k.public(s)
	if err != nil {
		return "", err
	}
	return k.remember(value), nil
}

// public reads a value that is kept like a secret but may be shown, such as a certificate.
func (k *keyring) public(s config.Secret) (string, error) {
	value, err := s.Value(k.vault)
	return string(value), err
}

// remember adds a secret, or something derived from one, to those that are redacted.
func (k *keyring) remember(secret string) string {
	k.known.add(k.target, secret)
	return secret
}

func (k *keyring) redactor() *redact.Redactor {
	current := k.current.Load()
	if current == nil || current.version != k.known.version.Load() {
		current = new(versionedRedactor)
		current.Redactor, current.version = k.known.redactor(k.target)
		k.current.Store(current)
	}
	return current.Redactor
}

// clean returns err, or its text alone, redacted, if that holds a secret.
func (k *keyring) clean(err error) error {
	if err == nil {
		return nil
	}
	if text := k.redactor().AnyCase(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}

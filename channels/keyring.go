package channels

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/inturn-gateway/inturn/channels/internal/redact"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// formerSecrets is about how many replaced secrets of a target are still redacted.
const formerSecrets = 32

// keyring reads the secrets of one target and remembers each, so that none can be used without
// being redacted.
type keyring struct {
	vault   config.Vault
	current atomic.Pointer[redact.Redactor]

	mu    sync.Mutex
	known []string // the most recently used last
}

func newKeyring(vault config.Vault) *keyring {
	k := &keyring{vault: vault}
	k.current.Store(redact.New())
	return k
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
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := slices.Index(k.known, secret); i >= 0 {
		k.known = append(slices.Delete(k.known, i, i+1), secret)
		return secret
	}
	if len(k.known) > formerSecrets {
		k.known = slices.Delete(k.known, 0, 1)
	}
	k.known = append(k.known, secret)
	k.current.Store(redact.New(k.known...))
	return secret
}

func (k *keyring) redactor() *redact.Redactor { return k.current.Load() }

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

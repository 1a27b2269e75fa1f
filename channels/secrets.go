package channels

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events/redact"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

const (
	// formerSecrets is about how many replaced secrets of a target are still redacted.
	formerSecrets = 32
	// minForeignSecret is the length from which a secret is redacted in the answers of other targets
	// too. A shorter one may be an ordinary word there.
	minForeignSecret = 12
	// rereadSecrets is how often, while calls are sent, all secrets are read for redaction.
	rereadSecrets = 100 * time.Millisecond
)

// knownSecrets remembers the secrets that the gateway has read, by who used them.
type knownSecrets struct {
	version atomic.Uint64 // rises with each new secret

	mu     sync.Mutex
	byUser map[string][]string // the most recently used last
}

func (k *knownSecrets) add(user, secret string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	known := k.byUser[user]
	if i := slices.Index(known, secret); i >= 0 {
		known = slices.Delete(known, i, i+1)
	} else {
		k.version.Add(1)
		known = slices.Delete(known, 0, max(len(known)-formerSecrets, 0))
	}
	if k.byUser == nil {
		k.byUser = map[string][]string{}
	}
	k.byUser[user] = append(known, secret)
}

// redactor returns a redactor of what one target's answers are searched for, and its version.
func (k *knownSecrets) redactor(target string) (*redact.Redactor, uint64) {
	var secrets []string
	k.mu.Lock()
	for user, known := range k.byUser {
		for _, secret := range known {
			if user == target || len(secret) >= minForeignSecret {
				secrets = append(secrets, secret)
			}
		}
	}
	version := k.version.Load()
	k.mu.Unlock()
	slices.Sort(secrets)
	return redact.New(slices.Compact(secrets)...), version
}

// secretReader makes the secrets of a configuration known before their own targets have used them,
// since one target may well store the secret of another.
type secretReader struct {
	known   *knownSecrets
	vault   secret.Vault
	sources []secret.Source

	busy   sync.Mutex
	readAt time.Time
}

func newSecretReader(known *knownSecrets, settings Settings, vault secret.Vault) *secretReader {
	sources := slices.Clone(settings.Secrets)
	for _, target := range settings.Targets {
		if t, ok := target.(PublicValues); ok {
			public := t.PublicValues()
			sources = slices.DeleteFunc(sources, func(s secret.Source) bool { return slices.Contains(public, s) })
		}
	}
	return &secretReader{known: known, vault: vault, sources: sources}
}

// refresh never waits for another call's reading, so a file that hangs holds up one call only.
func (r *secretReader) refresh() {
	if !r.busy.TryLock() {
		return
	}
	defer r.busy.Unlock()
	if time.Since(r.readAt) < rereadSecrets {
		return
	}
	for _, source := range r.sources {
		if value, err := source.Value(r.vault); err == nil { // The call that needs it reports the error.
			r.known.add(source.String(), string(value))
		}
	}
	r.readAt = time.Now()
}

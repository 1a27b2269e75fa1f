package channels

import (
	"fmt"
	"sync"

	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// Settings are the parts of a configuration that sending needs.
type Settings struct {
	Targets     map[string]Target
	Secrets     []secret.Source // all that the configuration names, for redaction
	ResultBytes int
}

// Connector makes the [Set] of each configuration that a gateway loads. It remembers secrets from
// one to the next, so that a reload ends the redaction of none. The zero value is ready for use.
type Connector struct {
	known knownSecrets

	mu         sync.Mutex
	persistent map[senderID]*sharedSender
}

// senderID is the same for the targets of two configurations that can share a sender.
type senderID struct {
	channel, target, key string
	resultBytes          int
}

// sharedSender is a sender with the number of sets that use it.
type sharedSender struct {
	Sender
	id   senderID
	keys *Keyring
	sets int
}

// New is [Connector.Connect] for a program that has only one configuration.
func New(settings Settings, vault secret.Vault) (*Set, error) {
	return new(Connector).Connect(settings, vault)
}

// Connect prepares a sender for each target. It connects to nothing and reads no secret: both happen
// when a call is sent. The vault may be nil when no gateway is running.
func (c *Connector) Connect(settings Settings, vault secret.Vault) (*Set, error) {
	s := &Set{
		targets: settings.Targets,
		senders: make(map[string]*sharedSender, len(settings.Targets)),
		secrets: newSecretReader(&c.known, settings, vault),
	}
	s.close = sync.OnceFunc(func() {
		for _, sender := range s.senders {
			c.release(sender)
		}
	})
	for name, target := range settings.Targets {
		sender, err := c.acquire(name, target, settings.ResultBytes, vault)
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("target %s: %w", name, err)
		}
		s.senders[name] = sender
	}
	return s, nil
}

func (c *Connector) acquire(name string, target Target, resultBytes int, vault secret.Vault) (*sharedSender, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var id senderID
	persistent, isPersistent := target.(Persistent)
	if isPersistent {
		id = senderID{target.Channel().Info().Name, name, persistent.SenderKey(), resultBytes}
	}
	if shared := c.persistent[id]; shared != nil {
		shared.keys.vault.Store(&vault)
		shared.sets++
		return shared, nil
	}
	keys := &Keyring{target: name, known: &c.known}
	keys.vault.Store(&vault)
	sender, err := target.Connect(Env{Keys: keys, ResultBytes: resultBytes})
	if err != nil {
		return nil, err
	}
	shared := &sharedSender{Sender: sender, id: id, keys: keys, sets: 1}
	if isPersistent {
		c.persistent = Overlay(c.persistent, map[senderID]*sharedSender{id: shared})
	}
	return shared, nil
}

func (c *Connector) release(shared *sharedSender) {
	c.mu.Lock()
	shared.sets--
	unused := shared.sets == 0
	if unused {
		delete(c.persistent, shared.id)
	}
	c.mu.Unlock()
	if unused {
		shared.Close()
	}
}

package ssh

import (
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// targetKeys are the keys of an SSH target in inturn.yaml.
type targetKeys struct {
	SSH        string     `json:"ssh,omitzero" jsonschema:"An SSH target: [user@]host[:port], or a host of the ssh config."`
	Credential credential `json:"credential,omitzero" jsonschema:"What the gateway adds to each call." local:"true"`
	KnownHosts string     `json:"known_hosts,omitzero" jsonschema:"File of trusted host keys. Default: those that ssh reads." local:"true"`
	SSHConfig  string     `json:"ssh_config,omitzero" jsonschema:"The ssh config for this target, or none." local:"true"`
	Stdin      stdinMode  `json:"stdin,omitzero" jsonschema:"stage starts a command when all of its stdin is on the host; stream is for a host with a forced command or no POSIX shell. Default: stage." local:"true"`
	channels.OutcomeKeys
}

type credential struct {
	SSHKey      *secret.Source `json:"ssh_key,omitzero" jsonschema:"An SSH private key."`
	Passphrase  *secret.Source `json:"passphrase,omitzero" jsonschema:"The passphrase of ssh_key."`
	Certificate string         `json:"certificate,omitzero" jsonschema:"File with the OpenSSH certificate of ssh_key."`
	SSHAgent    bool           `json:"ssh_agent,omitzero" jsonschema:"Use the keys of the agent at SSH_AUTH_SOCK."`
}

type stdinMode string

// Values implements [yamlfile.Enum].
func (stdinMode) Values() []string { return []string{"stage", "stream"} }

// Target is a host, with the patterns of its actions.
type Target struct {
	// Hops are in the order of dialling: jump hosts first, the target itself last.
	Hops []Hop

	name        string
	destination string
	streamStdin bool // a command starts at once, and not only when all of its stdin is on the host
	table       pattern.Table[*route]
}

// ReadTarget implements [channels.Channel].
func (Channel) ReadTarget(name string, at *yamlfile.Rest, policy *events.Policy) channels.Target {
	var keys targetKeys
	if !at.Decode(&keys) {
		return nil
	}
	policy.Timeout = events.Duration(10 * time.Minute)
	readOutcomes(at.Pos, keys.OutcomeKeys, policy)
	hops := readHops(at.Pos, &keys)
	last := hops[len(hops)-1]
	return &Target{Hops: hops, name: name, destination: "ssh://" + last.User + "@" + last.Address, streamStdin: keys.Stdin == "stream"}
}

// Channel implements [channels.Target].
func (*Target) Channel() channels.Channel { return Channel{} }

// Destination is ssh://user@host:port, as the ssh config resolves the host.
func (t *Target) Destination() string { return t.destination }

func readOutcomes(at yamlfile.Pos, keys channels.OutcomeKeys, policy *events.Policy) {
	keys.ReadOutcomes(at, policy, "an exit status", 0, 255)
}

// Key is a private key in a form that ssh-keygen writes.
type Key struct {
	Key         secret.Source
	Passphrase  *secret.Source
	Certificate string // a file, or empty
}

// keys returns the key that the credential names, if any.
func (c *credential) keys(at yamlfile.Pos) []Key {
	if c.SSHKey == nil {
		at.Refuse("belongs with ssh_key", "passphrase", "certificate")
		return nil
	}
	return []Key{{Key: *c.SSHKey, Passphrase: c.Passphrase, Certificate: at.In("certificate").ExistingFile(c.Certificate)}}
}

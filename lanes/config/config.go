// Package config reads and checks inturn.yaml. Its targets and actions become a [routing.Table], and
// each channel reads the keys that are its own.
//
// A Config is never changed after Load returns it, so any number of goroutines may share one.
package config

import (
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Config is a checked configuration, with its defaults filled in and its paths made absolute.
type Config struct {
	Path   string
	SHA256 string // of the file, in lower-case hex

	Listen     string
	NATSListen string
	Socket     string
	TLS        *TLS   // nil: both listeners speak in the clear
	PublicURL  string // empty, or a URL without a trailing slash

	Data     string
	KeyFile  string
	MarkFile string
	Cluster  *Cluster // nil: a single gateway

	Tokens    []events.Token // agents and reviewers, by name
	Groups    []access.Group // by name
	OIDC      *OIDC          // nil: no single sign-on
	Notices   []Notice
	Limits    Limits
	Retention Retention

	routing.Table // the targets and actions

	Secrets  []Secret // every secret that the file names
	Unmet    []*Error // secrets and files that are missing; only Inspect leaves any
	Warnings []*Error // what is allowed but unwise
}

// DefaultMarkFile returns where a node of this name, or given "" a single gateway, keeps its mark
// unless mark_file says otherwise.
func (c *Config) DefaultMarkFile(node string) string {
	path := strings.TrimSuffix(c.KeyFile, ".key")
	if node != "" {
		path += "." + node
	}
	return path + ".mark"
}

// Channels returns what is needed to send calls.
func (c *Config) Channels() channels.Settings {
	settings := channels.Settings{Targets: map[string]channels.Target{}, Secrets: c.Secrets, ResultBytes: c.Limits.ResultBytes}
	for name, t := range c.Targets {
		settings.Targets[name] = t.Remote
	}
	return settings
}

type (
	// Error is something wrong at one place in a configuration.
	Error = yamlfile.Error
	// Secret says where a secret is kept.
	Secret = secret.Source
	// Vault returns a secret that a reviewer stored in the gateway.
	Vault = secret.Vault
)

// TLS names the PEM files that the HTTP and NATS listeners serve.
type TLS struct {
	Cert string `json:"cert" jsonschema:"PEM file with the certificate chain."`
	Key  string `json:"key" jsonschema:"PEM file with the private key."`
}

package config

import (
	"net/url"

	"github.com/inturn-gateway/inturn/events"
)

// Target is a remote system. Exactly one of URL and SSH is set.
type Target struct {
	Name        string
	Description string
	// Destination is the base URL without a trailing slash, or ssh://user@host:port. An HTTP call
	// goes to Destination + Call.Path.
	Destination string
	Unmatched   events.Approval // Ask or Deny
	Credential  Credential

	URL *url.URL
	CA  string // a PEM file of the only authorities to trust; empty: the system's

	// SSH lists the hops in the order of dialling: jump hosts first, the target itself last.
	SSH []Hop
}

// IsSSH reports whether the target takes commands and not HTTP requests.
func (t *Target) IsSSH() bool { return len(t.SSH) > 0 }

// Hop is one SSH server, resolved through the user's ssh config.
type Hop struct {
	User    string
	Address string // host:port
	// HostKeyName is the host:port to look up in KnownHosts. It is Address, unless the ssh config
	// gives a HostKeyAlias.
	HostKeyName string
	KnownHosts  []string // files that exist

	// Keys are offered first, then the keys of the agent at AgentSocket, if that is set.
	Keys        []SSHKey
	AgentSocket string
}

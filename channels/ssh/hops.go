package ssh

import (
	"cmp"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// Hop is one SSH server, with the settings that ssh would use for it.
type Hop struct {
	User        string
	Address     string // host:port
	Network     string // tcp, tcp4 or tcp6
	BindAddress string // the local address to connect from, or empty

	// HostKeyName is the host:port to look up in KnownHosts. It is Address, unless the ssh config
	// gives a HostKeyAlias.
	HostKeyName     string
	KnownHosts      []string // files that exist
	RevokedHostKeys string   // a file, or empty
	CheckHostIP     bool     // refuse a key if KnownHosts has another for the host's IP address

	// Keys are the target's credential, and are offered first. The rest is what ssh would offer.
	Keys           []Key
	Identities     []string // files of keys, whose private half may be in the agent alone
	Certificates   []string // files; if there are none, an identity's is in NAME-cert.pub
	AgentSocket    string
	IdentitiesOnly bool // of the agent's keys, offer only Identities and Certificates

	Algorithms Algorithms
	Env        []Variable
}

// Algorithms is what the ssh config allows. A nil list leaves the choice to the channel.
type Algorithms struct {
	Ciphers, KeyExchanges, MACs []string
	HostKeys, UserKeys          []string
	Authorities                 []string // for the signature on a host's certificate
	MinRSABits                  int
}

// Variable is an environment variable for a remote command.
type Variable struct{ Name, Value string }

// readHops resolves a target's ssh key. It returns at least one hop, even after reporting a fault.
func readHops(at yamlfile.Pos, file *targetKeys) []Hop {
	keys := file.Credential.keys(at.In("credential"))
	r := resolver{
		at:         at.In("ssh"),
		knownHosts: at.In("known_hosts").ExistingFile(file.KnownHosts),
		credential: len(keys) > 0 || file.Credential.SSHAgent,
	}
	r.readConfig(at.In("ssh_config"), cmp.Or(file.SSHConfig, at.TopLevel("ssh_config")))
	hops := r.chain(file.SSH, "", 1)

	// A credential is all that the target is offered. Jump hosts get it before what ssh would offer.
	last := &hops[len(hops)-1]
	if r.credential {
		last.Identities, last.Certificates, last.IdentitiesOnly = nil, nil, false
	}
	if file.Credential.SSHAgent && last.AgentSocket == "" {
		at.In("credential").In("ssh_agent").Unmetf("SSH_AUTH_SOCK is not set; start ssh-agent where inturn serve runs")
	}
	if r.credential && !file.Credential.SSHAgent {
		last.AgentSocket = ""
	}
	for i := range hops {
		hop := &hops[i]
		hop.Keys = keys
		if !r.credential && len(hop.Identities) == 0 && hop.AgentSocket == "" {
			r.at.Unmetf("there is no key for %s; add credential: {ssh_key: {file: PATH}}, or start ssh-agent", hop.Address)
		}
		if len(hop.KnownHosts) == 0 {
			r.at.Unmetf("no file holds the host key of %s; connect once with ssh, or add known_hosts: PATH", hop.Address)
		}
		if hop.RevokedHostKeys != "" && !yamlfile.IsFile(hop.RevokedHostKeys) {
			r.at.Unmetf("the ssh config's RevokedHostKeys is %s, which is no file; create it, or correct the path", hop.RevokedHostKeys)
		}
	}
	return hops
}

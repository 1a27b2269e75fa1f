package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/kevinburke/ssh_config"
)

// maxHops bounds a chain of jump hosts, and so ends one that leads back to itself.
const maxHops = 8

// sshResolver turns a host, as one would give it to ssh, into the servers to dial.
type sshResolver struct {
	at         place
	settings   *ssh_config.Config
	knownHosts string // the target's own file, which replaces those of ssh
}

// hops resolves a target's ssh key. It returns at least one hop, even after reporting a fault.
func (at place) hops(file *targetFile, configPath string) []Hop {
	r := sshResolver{
		at:         at.in("ssh"),
		settings:   at.in("ssh_config").sshSettings(configPath),
		knownHosts: at.in("known_hosts").existingFile(file.KnownHosts),
	}
	hops := r.chain(file.SSH, 1)

	// A credential is all that the target is offered. Jump hosts get it before what ssh would offer.
	keys, last := at.in("credential").sshKeys(&file.Credential), &hops[len(hops)-1]
	if file.Credential.SSHAgent && last.AgentSocket == "" {
		at.in("credential").in("ssh_agent").unmetf("SSH_AUTH_SOCK is not set; start ssh-agent where inturn serve runs")
	}
	if len(keys) > 0 || file.Credential.SSHAgent {
		last.Keys = nil
	}
	if len(keys) > 0 && !file.Credential.SSHAgent {
		last.AgentSocket = ""
	}
	for i := range hops {
		hop := &hops[i]
		hop.Keys = slices.Concat(keys, hop.Keys)
		if len(hop.Keys) == 0 && hop.AgentSocket == "" && !file.Credential.SSHAgent {
			r.at.unmetf("there is no key for %s; add credential: {ssh_key: {file: PATH}}, or start ssh-agent", hop.Address)
		}
		if len(hop.KnownHosts) == 0 {
			r.at.unmetf("no file holds the host key of %s; connect once with ssh, or add known_hosts: PATH", hop.Address)
		}
	}
	return hops
}

func (at place) sshSettings(path string) *ssh_config.Config {
	const userConfig = "~/.ssh/config"
	if path == "none" || path == "" && !isFile(at.path(userConfig)) {
		return &ssh_config.Config{}
	}
	path = at.path(cmp.Or(path, userConfig))
	text, err := readText(path)
	if err != nil {
		at.unmetf("%v; correct the path, or write ssh_config: none", err)
		return &ssh_config.Config{}
	}
	settings, err := ssh_config.DecodeBytes(text)
	if err != nil {
		at.errorf("cannot use %s: %v; name a simpler file with ssh_config: PATH, or write ssh_config: none", path, err)
		return &ssh_config.Config{}
	}
	return settings
}

// chain returns the jump hosts that lead to host, and then host itself.
func (r *sshResolver) chain(host string, depth int) []Hop {
	hop, alias := r.hop(host)
	jump := r.setting(alias, "ProxyJump")
	if jump == "" && r.setting(alias, "ProxyCommand") != "" {
		r.at.errorf("the ssh config reaches %s by ProxyCommand, which inturn does not run; use ProxyJump", alias)
	}
	if jump == "" {
		return []Hop{hop}
	}
	if depth == maxHops {
		r.at.errorf("ProxyJump leads through over %d hosts; give the jump host ProxyJump none", maxHops)
		return []Hop{hop}
	}
	// As in ssh, only the first of several jump hosts may have jump hosts of its own.
	jumps := strings.Split(jump, ",")
	hops := r.chain(jumps[0], depth+1)
	for _, next := range jumps[1:] {
		through, _ := r.hop(next)
		hops = append(hops, through)
	}
	return append(hops, hop)
}

func (r *sshResolver) hop(host string) (hop Hop, alias string) {
	u, err := url.Parse("ssh://" + strings.TrimPrefix(strings.TrimSpace(host), "ssh://"))
	if err != nil || u.Hostname() == "" || !hasValidPort(u) || strings.ContainsAny(u.User.String(), ":") || u.Path+u.RawQuery+u.Fragment != "" {
		r.at.errorf("expected [USER@]HOST[:PORT] with no password, here and in any ProxyJump")
		return Hop{}, ""
	}
	alias = u.Hostname()
	name := strings.ToLower(strings.ReplaceAll(cmp.Or(r.setting(alias, "HostName"), alias), "%h", alias))
	port := cmp.Or(u.Port(), r.setting(alias, "Port"), "22")
	if !isPort(port) {
		r.at.errorf("%q is not a port; write a number up to 65535", port)
	}
	hop = Hop{User: cmp.Or(u.User.Username(), r.setting(alias, "User"), localUser()), Address: net.JoinHostPort(name, port)}
	hop.HostKeyName = hop.Address
	if keyAlias := r.setting(alias, "HostKeyAlias"); keyAlias != "" {
		hop.HostKeyName = net.JoinHostPort(keyAlias, "22") // ssh looks an alias up without a port
	}
	tokens := strings.NewReplacer("%%", "%", "%d", r.at.home, "%h", name, "%n", alias, "%p", port, "%r", hop.User, "%u", localUser())
	expand := func(path string) string { return r.at.path(tokens.Replace(path)) }
	hop.KnownHosts = r.hostKeyFiles(alias, expand)
	hop.Keys = r.identities(alias, expand)
	hop.AgentSocket = r.agentSocket(alias, expand)
	return hop, alias
}

// setting returns a value of the ssh config, where "none" means that there is none.
func (r *sshResolver) setting(alias, key string) string {
	value, _ := r.settings.Get(alias, key) // fails only on a kind of node that the parser never makes
	if strings.EqualFold(value, "none") {
		return ""
	}
	return value
}

func (r *sshResolver) hostKeyFiles(alias string, expand func(string) string) []string {
	if r.knownHosts != "" {
		return []string{r.knownHosts}
	}
	var files []string
	for path := range strings.FieldsSeq(cmp.Or(r.setting(alias, "UserKnownHostsFile"), "~/.ssh/known_hosts") + " " +
		cmp.Or(r.setting(alias, "GlobalKnownHostsFile"), "/etc/ssh/ssh_known_hosts")) {
		if path = expand(path); isFile(path) {
			files = append(files, path)
		}
	}
	return files
}

func (r *sshResolver) identities(alias string, expand func(string) string) []SSHKey {
	paths, _ := r.settings.GetAll(alias, "IdentityFile") // as in setting
	if len(paths) == 0 {
		paths = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}
	}
	var keys []SSHKey
	for _, path := range paths {
		if path = expand(path); !isFile(path) {
			continue
		}
		key := SSHKey{Key: Secret{File: path}, Optional: true}
		if isFile(path + "-cert.pub") {
			key.Certificate = path + "-cert.pub"
		}
		keys = append(keys, key)
	}
	return keys
}

func (r *sshResolver) agentSocket(alias string, expand func(string) string) string {
	switch socket, _ := r.settings.Get(alias, "IdentityAgent"); socket { // as in setting
	case "none":
		return ""
	case "", "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	default:
		return expand(os.ExpandEnv(socket))
	}
}

func localUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}

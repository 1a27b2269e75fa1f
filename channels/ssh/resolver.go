package ssh

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// maxHops bounds a chain of jump hosts, and so ends one that leads back to itself.
const maxHops = 8

// resolver turns a host, as one would give it to ssh, into the servers to dial. Each setting that
// bears on where a command runs, as whom, or on which keys are trusted, is honoured or refused.
type resolver struct {
	at         yamlfile.Pos
	useSSH     bool     // false: there is no ssh config, so the defaults hold
	options    []string // that make ssh read the right file
	knownHosts string   // the target's own file, which replaces those of ssh
	credential bool     // the target has its own keys, which replace those of ssh
}

// readConfig chooses the ssh config. Without a path, ssh reads the user's and the system's.
func (r *resolver) readConfig(at yamlfile.Pos, path string) {
	userConfig := at.Path("~/.ssh/config")
	_, noSSH := exec.LookPath("ssh")
	switch file := cmp.Or(at.Path(path), userConfig); {
	case path == "none", path == "" && noSSH != nil && !yamlfile.IsFile(userConfig):
	case path != "" && !yamlfile.IsFile(file):
		at.Unmetf("there is no file %s; correct the path, or write ssh_config: none", file)
	case noSSH != nil:
		at.Unmetf("%s is read by ssh, which is not in PATH; install OpenSSH's client, or write ssh_config: none", file)
	case path != "", yamlfile.IsFile(userConfig) && filepath.Clean(yamlfile.Home()) != filepath.Clean(account().HomeDir):
		r.useSSH, r.options = true, []string{"-F", file}
	default:
		r.useSSH = true
	}
}

// chain returns the jump hosts that lead to host, and then host itself. As in ssh, a host that
// is reached through given jumps has none of its own.
func (r *resolver) chain(host, jumps string, depth int) []Hop {
	d, err := parseDestination(host)
	if err != nil {
		r.at.Errorf("%v", err)
		return []Hop{{}}
	}
	d.jumps = jumps
	s := defaultSettings(d)
	if r.useSSH {
		if s, err = askSSH(d, r.options...); err != nil {
			r.at.Errorf("%v; correct that, name another file with ssh_config: PATH, or write ssh_config: none", err)
			return []Hop{{}}
		}
	}
	hop := r.hop(d, s)
	jumps = strings.NewReplacer("%%", "%", "%h", s.get("HostName"), "%n", d.host, "%p", s.get("Port"), "%r", hop.User).
		Replace(s.get("ProxyJump"))
	r.refuseUnsupported(d.host, s, depth == 1, jumps == "")
	if jumps == "" {
		return []Hop{hop}
	}
	if depth == maxHops {
		r.at.Errorf("ProxyJump leads through over %d hosts; give the jump host ProxyJump none", maxHops)
		return []Hop{hop}
	}
	comma := strings.LastIndexByte(jumps, ',')
	return append(r.chain(jumps[comma+1:], jumps[:max(comma, 0)], depth+1), hop)
}

// bracketedIPv4 is how ssh -G prints a jump host's address, which a URL does not allow.
var bracketedIPv4 = regexp.MustCompile(`\[([0-9.]+)\]`)

func parseDestination(host string) (destination, error) {
	host = bracketedIPv4.ReplaceAllString(strings.TrimPrefix(strings.TrimSpace(host), "ssh://"), "$1")
	u, err := url.Parse("ssh://" + host)
	if err != nil || u.Hostname() == "" || !yamlfile.HasValidPort(u) || strings.ContainsAny(u.User.String(), ":") || u.Path+u.RawQuery+u.Fragment != "" {
		return destination{}, errors.New("expected [USER@]HOST[:PORT] with no password, here and in any ProxyJump")
	}
	return destination{user: u.User.Username(), host: u.Hostname(), port: u.Port()}, nil
}

// refuseUnsupported names each setting under which ssh would do something that inturn cannot.
func (r *resolver) refuseUnsupported(host string, s settings, isTarget, isFirst bool) {
	methods := s.list("PreferredAuthentications")
	for _, rule := range []struct {
		setting string
		applies bool
		fix     string
	}{
		{"ProxyCommand", !s.is("ProxyCommand", "none"), "use ProxyJump"},
		{"KnownHostsCommand", r.knownHosts == "" && !s.is("KnownHostsCommand", "none"), "give the target known_hosts: PATH"},
		{"PKCS11Provider", !r.credential && !s.is("PKCS11Provider", "none"), "load the key into ssh-agent and add credential: {ssh_agent: true}"},
		{"BindInterface", isFirst, "use BindAddress"},
		{"PubkeyAuthentication", s.is("PubkeyAuthentication", "no", "false"), "allow keys, the only way in which inturn logs in"},
		{"PreferredAuthentications", !slices.Contains(methods, "publickey"), "add publickey, the only way in which inturn logs in"},
		{"RemoteCommand", isTarget && !s.is("RemoteCommand", "none"), "use a Host without it"},
		{"SessionType", isTarget && !s.is("SessionType", "default"), "use a Host without it"},
		{"StdinNull", isTarget && s.is("StdinNull", "yes"), "use a Host without it"},
	} {
		if rule.applies && s.raw(rule.setting) != "" {
			r.at.Errorf("the ssh config sets %s for %s, which inturn cannot honour; %s, or name another file with ssh_config: PATH",
				rule.setting, host, rule.fix)
		}
	}
}

func (r *resolver) hop(d destination, s settings) Hop {
	address := net.JoinHostPort(s.raw("HostName"), s.raw("Port"))
	minRSABits, _ := strconv.Atoi(s.get("RequiredRSASize")) // An older ssh has no such setting.
	hop := Hop{
		User: s.raw("User"), Address: address, HostKeyName: address,
		Network:         cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[s.get("AddressFamily")], "tcp"),
		BindAddress:     s.get("BindAddress"),
		KnownHosts:      slices.Concat(r.fileList(s.get("UserKnownHostsFile")), r.fileList(s.get("GlobalKnownHostsFile"))),
		RevokedHostKeys: r.path(s.get("RevokedHostKeys")),
		CheckHostIP:     s.is("CheckHostIP", "yes") && s.is("StrictHostKeyChecking", "true", "yes", "ask"),
		Identities:      r.keyFiles(d, s["identityfile"]),
		Certificates:    r.keyFiles(d, s["certificatefile"]),
		IdentitiesOnly:  s.is("IdentitiesOnly", "yes"),
		AgentSocket:     r.agentSocket(s.raw("IdentityAgent")),
		Algorithms: Algorithms{
			Ciphers: s.list("Ciphers"), KeyExchanges: s.list("KexAlgorithms"), MACs: s.list("MACs"),
			HostKeys: s.list("HostKeyAlgorithms"), Authorities: s.list("CASignatureAlgorithms"), MinRSABits: minRSABits,
			UserKeys: slices.Concat(s.list("PubkeyAcceptedAlgorithms"), s.list("PubkeyAcceptedKeyTypes")), // its name before 8.5
		},
	}
	if alias := s.raw("HostKeyAlias"); alias != "" {
		hop.HostKeyName = net.JoinHostPort(alias, "22") // ssh looks an alias up without a port
	}
	if r.knownHosts != "" {
		hop.KnownHosts = []string{r.knownHosts}
	}
	for _, assignment := range s["setenv"] {
		name, value, _ := strings.Cut(assignment, "=")
		hop.Env = append(hop.Env, Variable{name, value})
	}
	return hop
}

// path makes a path of the ssh config absolute. ssh finds ~ in the user database, but here $HOME
// says where ~/.ssh is, as it does for every other path of a configuration.
func (r *resolver) path(path string) string {
	if rest, ok := strings.CutPrefix(path, filepath.Join(account().HomeDir, ".ssh")+"/"); ok && yamlfile.IsFile(r.at.Path("~/.ssh/"+rest)) {
		path = "~/.ssh/" + rest
	}
	return r.at.Path(path)
}

// fileList returns the files of a list that exist. ssh -G does not quote a name with spaces in it,
// so the longest run of words that names a file is taken.
func (r *resolver) fileList(list string) []string {
	var files []string
	for words := strings.Split(list, " "); len(words) > 0; {
		n := len(words)
		for n > 1 && !yamlfile.IsFile(r.path(strings.Join(words[:n], " "))) {
			n--
		}
		if path := r.path(strings.Join(words[:n], " ")); yamlfile.IsFile(path) {
			files = append(files, path)
		}
		words = words[n:]
	}
	return files
}

// keyFiles returns those of the files that exist, if only as the .pub of a key in the agent.
func (r *resolver) keyFiles(d destination, paths []string) []string {
	var files []string
	for _, path := range paths {
		if strings.ContainsAny(strings.TrimPrefix(path, "~/"), "%$~") {
			// ssh -G prints these paths as they were written, but expands the same tokens in ControlPath.
			s, err := askSSH(d, slices.Concat(r.options, []string{"-S", path})...)
			if err != nil {
				r.at.Errorf("cannot expand the IdentityFile or CertificateFile %s: %v", path, err)
			}
			path = s.get("ControlPath")
		}
		if path = r.path(path); path != "" && (yamlfile.IsFile(path) || yamlfile.IsFile(path+".pub")) {
			files = append(files, path)
		}
	}
	return files
}

func (r *resolver) agentSocket(setting string) string {
	switch {
	case setting == "none":
		return ""
	case setting == "", setting == "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	case setting[0] == '$':
		return os.ExpandEnv(setting)
	default:
		return r.path(setting)
	}
}

// account is the user that inturn runs as. It is empty if the system does not know it.
func account() user.User {
	if current, err := user.Current(); err == nil {
		return *current
	}
	return user.User{}
}

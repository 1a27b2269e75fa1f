package config

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/inturn-gateway/inturn/channels/ssh"
)

const sshConfig = `
Host web1
  HostName %h.internal
  User deploy
  ProxyJump inner,ops@last.example:2200
  HostKeyAlias web
Host inner
  ProxyJump edge
Host edge
  HostName Edge.Example
  Port 2222
  IdentityFile ~/.ssh/%n_key
Host loop
  ProxyJump back
Host back
  ProxyJump loop
Host piped
  ProxyCommand nc %h %p
Host *
  User me
  GlobalKnownHostsFile /nonexistent
  UserKnownHostsFile ${HOME}/.ssh/known_hosts
  IdentityFile none
`

func needSSH(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("OpenSSH's client is not installed")
	}
}

func TestHopsFollowTheSSHConfig(t *testing.T) {
	needSSH(t)
	dir := home(t, map[string]string{
		".ssh/config": strings.ReplaceAll(sshConfig, "\n", "\r\n"), ".ssh/known_hosts": "", ".ssh/edge_key": "k", ".ssh/edge_key-cert.pub": "c", "key": "k",
	})
	t.Setenv("SSH_AUTH_SOCK", "/agent")
	c := mustParse(t, "targets: {t: {ssh: web1, credential: {ssh_key: {file: key}}}}")
	own, known := ssh.Key{Key: Secret{File: dir + "/key"}}, []string{dir + "/.ssh/known_hosts"}
	edge := []string{dir + "/.ssh/edge_key"}
	want := []ssh.Hop{
		{User: "me", Address: "edge.example:2222", HostKeyName: "edge.example:2222", KnownHosts: known, Keys: []ssh.Key{own}, Identities: edge, AgentSocket: "/agent"},
		{User: "me", Address: "inner:22", HostKeyName: "inner:22", KnownHosts: known, Keys: []ssh.Key{own}, AgentSocket: "/agent"},
		{User: "ops", Address: "last.example:2200", HostKeyName: "last.example:2200", KnownHosts: known, Keys: []ssh.Key{own}, AgentSocket: "/agent"},
		{User: "deploy", Address: "web1.internal:22", HostKeyName: "web:22", KnownHosts: known, Keys: []ssh.Key{own}},
	}
	if diff := cmp.Diff(want, c.Targets["t"].Remote.(*ssh.Target).Hops, cmpopts.IgnoreFields(ssh.Hop{}, "Network", "Algorithms", "CheckHostIP")); diff != "" {
		t.Error(diff)
	}
	if got := c.Targets["t"].Destination; got != "ssh://deploy@web1.internal:22" || len(c.Unmet) > 0 {
		t.Errorf("destination %s, unmet %v", got, c.Unmet)
	}
}

func TestHopsThatCannotWork(t *testing.T) {
	needSSH(t)
	home(t, map[string]string{".ssh/config": sshConfig, "match": "Match nonsense\n", "key": "k", "known": "",
		"loop.yaml":   "targets: {t: {ssh: loop}}",
		"piped.yaml":  "targets: {t: {ssh: piped}}",
		"match.yaml":  "targets: {t: {ssh: a, ssh_config: match}}",
		"nokey.yaml":  "targets: {t: {ssh: 'u@[::1]:22', known_hosts: known}}",
		"nohost.yaml": "targets: {t: {ssh: a, credential: {ssh_key: {file: key}}}}",
		"agent.yaml":  "targets: {t: {ssh: a, known_hosts: known, credential: {ssh_agent: true}}}",
	})
	for name, want := range map[string]string{
		"loop": "over 8 hosts", "piped": "use ProxyJump", "match": "ssh_config: none",
		"nokey": "no key for [::1]:22", "nohost": "host key of a:22", "agent": "SSH_AUTH_SOCK is not set",
	} {
		if _, err := Load(name + ".yaml"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestSettingsThatCannotBeHonouredAreNamed(t *testing.T) {
	needSSH(t)
	for setting, want := range map[string]string{
		"ProxyCommand nc %h %p": "ProxyCommand", "KnownHostsCommand /bin/true": "KnownHostsCommand",
		"PKCS11Provider /p.so": "PKCS11Provider", "BindInterface lo": "BindInterface",
		"PubkeyAuthentication no": "PubkeyAuthentication", "PreferredAuthentications password": "PreferredAuthentications",
		"RemoteCommand sudo -i": "RemoteCommand", "SessionType none": "SessionType", "StdinNull yes": "StdinNull",
		"RevokedHostKeys /nonexistent": "RevokedHostKeys", "IdentityFile /%z": "IdentityFile", "\ufeffUser me": "byte order mark",
	} {
		home(t, map[string]string{"config": setting + "\n", "inturn.yaml": "targets: {t: {ssh: a, ssh_config: config}}"})
		if _, err := Load("inturn.yaml"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}

func TestHopsWithoutTheSSHProgram(t *testing.T) {
	files := map[string]string{".ssh/id_ed25519": "k", ".ssh/known_hosts": "", "inturn.yaml": "targets: {t: {ssh: 'me@Web:2200'}}"}
	home(t, files)
	t.Setenv("PATH", "")
	if c, err := Load("inturn.yaml"); err != nil || c.Targets["t"].Destination != "ssh://me@web:2200" {
		t.Errorf("without an ssh config: %v", err)
	}
	files[".ssh/config"] = "HostName elsewhere\n"
	home(t, files)
	if _, err := Load("inturn.yaml"); !strings.Contains(fmt.Sprint(err), "install OpenSSH's client") {
		t.Errorf("with an ssh config: %v", err)
	}
}

package ssh_test

import (
	"fmt"
	"net"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
)

// serveAgent starts an ssh-agent that holds the named keys, at "agent" in the working directory.
func (s *openSSH) serveAgent(keys ...string) {
	held := agent.NewKeyring()
	for _, key := range keys {
		channeltest.Check(held.Add(agent.AddedKey{PrivateKey: channeltest.Must(ssh.ParseRawPrivateKey([]byte(s.read(key))))}))
	}
	listener := channeltest.Must(net.Listen("unix", "agent"))
	var serving sync.WaitGroup
	s.tb.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { _ = agent.ServeAgent(held, conn) })
		}
	})
}

// Under each config, ssh and the channel run one command. It must reach the same server with the
// same key, or neither may log in.
func TestSSHConfigsMeanWhatTheyDoToSSH(t *testing.T) {
	a, b := startOpenSSH(t), startOpenSSH(t)
	t.Chdir(a.dir) // The whole path may be too long for a socket.
	me := channeltest.Must(user.Current()).Username
	authorized := ""
	for _, key := range []string{"one", "two", "web_key", "with space", "certified"} {
		a.keygen("-t", "ed25519", "-N", "", "-f", key)
		if key != "certified" {
			authorized += fmt.Sprintf("environment=\"KEY=%s\" %s", key, a.read(key+".pub"))
		}
	}
	a.keygen("-t", "rsa", "-b", "1024", "-N", "", "-f", "short")
	a.keygen("-s", "authority", "-I", "ci", "-n", me, "certified.pub")
	a.write("elsewhere-cert.pub", a.read("certified-cert.pub"))
	a.write("bare", a.read("certified"))
	a.write("held.pub", a.read("two.pub"))
	for name, s := range map[string]*openSSH{"a": a, "b": b} {
		s.write("authorized_keys", authorized+`environment="KEY=short" `+a.read("short.pub"))
		s.write("sshd_config", fmt.Sprintf("SetEnv HOME=%s SERVER=%s\nPermitUserEnvironment yes\nAcceptEnv NOTE\nMACs hmac-sha2-256\nCiphers aes128-ctr\n%s",
			s.dir, name, s.read("sshd_config")))
	}
	a.write("known_hosts", a.read("known_hosts")+b.read("known_hosts")+"alias "+a.read("host.pub"))
	a.write("known hosts", a.read("known_hosts"))
	a.write("authorities", "@cert-authority "+strings.Fields(a.read("known_hosts"))[0]+" "+a.read("authority.pub"))
	a.write("list", "# revoked\r\n\r\n"+strings.TrimSpace(a.read("host.pub"))+"\r\n")
	a.write("garbled", "not a key\n")
	a.write("serials", "id: host\n")
	a.keygen("-k", "-f", "host.krl", "host.pub")
	a.keygen("-k", "-f", "other.krl", "one.pub")
	a.keygen("-k", "-f", "certificate.krl", "-s", "authority.pub", "serials")
	a.serveAgent("two")
	_, portA, _ := net.SplitHostPort(a.addr)
	_, portB, _ := net.SplitHostPort(b.addr)
	fill := strings.NewReplacer("DIR", a.dir, "PORT_A", portA, "PORT_B", portB, "WHO", me, "; ", "\n")
	a.write("included", fill.Replace("Port PORT_B\n"))
	const rest = "; Host *; HostName 127.0.0.1; Port PORT_A; UserKnownHostsFile DIR/known_hosts; GlobalKnownHostsFile none; " +
		"IdentityAgent none; BatchMode yes; UpdateHostKeys no; KexAlgorithms curve25519-sha256; "
	const one = "IdentityFile DIR/one; "

	for _, c := range []struct{ config, want, refusal string }{
		{one + "Match host web user nobody; Port PORT_B", "a one", ""},
		{one + "Match host web user WHO; Port PORT_B", "b one", ""},
		{one + "Host other\tweb; Port PORT_B", "b one", ""},
		{one + "Host * !web; Port PORT_B", "a one", ""},
		{one + "Match exec true; port=PORT_B", "b one", ""},
		{one + "Include DIR/included", "b one", ""},
		{one + "Match final host 127.0.0.1; SetEnv NOTE=\"x y\"", "a one x y", ""},
		{one + "Host web; ProxyJump 127.0.0.1:PORT_A,hop:PORT_B", "a one", ""},
		{one + "Host web; Port PORT_B; ProxyJump WHO@hop", "b one", ""},
		{one + "BindAddress 127.0.0.1; AddressFamily inet", "a one", ""},
		{one + "AddressFamily inet6", "", "connect to"},
		{"IdentityFile DIR/%n_key", "a web_key", ""},
		{`IdentityFile "DIR/with space"; UserKnownHostsFile "DIR/known hosts" DIR/absent`, "a with space", ""},
		{one + "IdentityAgent agent", "a two", ""},
		{one + "IdentityAgent agent; IdentitiesOnly yes", "a one", ""},
		{"IdentityFile DIR/held.pub; IdentityAgent agent; IdentitiesOnly yes", "a two", ""},
		{"IdentityFile DIR/certified", "a", ""},
		{"IdentityFile DIR/bare; CertificateFile DIR/elsewhere-cert.pub", "a", ""},
		{"IdentityFile DIR/bare", "", "took none"},
		{one + "IdentityFile DIR/short; PubkeyAcceptedAlgorithms rsa-sha2-512", "a short", ""},
		{"IdentityFile DIR/short; RequiredRSASize 2048", "", "no key to offer"},
		{one + "HostKeyAlias alias", "a one", ""},
		{one + "HostKeyAlias alias; Port PORT_B", "", "mismatch"},
		{one + "UserKnownHostsFile none", "", "not in known_hosts"},
		{one + "HostKeyAlgorithms ecdsa-sha2-nistp256", "", "HostKeyAlgorithms"},
		{one + "Ciphers aes256-ctr", "", "cipher"},
		{one + "MACs hmac-sha2-512", "", "MAC"},
		{one + "RevokedHostKeys DIR/list", "", "is revoked"},
		{one + "RevokedHostKeys DIR/host.krl", "", "is revoked"},
		{one + "RevokedHostKeys DIR/garbled", "", "not a public key"},
		{one + "RevokedHostKeys DIR/absent", "", "RevokedHostKeys"},
		{one + "RevokedHostKeys DIR/other.krl", "a one", ""},
		{one + "RevokedHostKeys DIR/two.pub", "a one", ""},
		{one + "Host web; Port PORT_B; ProxyJump hop; Host hop; RevokedHostKeys DIR/list", "", "is revoked"},
		{one + "UserKnownHostsFile DIR/authorities", "a one", ""},
		{one + "UserKnownHostsFile DIR/authorities; RevokedHostKeys DIR/authority.pub", "", "is revoked"},
		{one + "UserKnownHostsFile DIR/authorities; RevokedHostKeys DIR/certificate.krl", "", "is revoked"},
		{one + "UserKnownHostsFile DIR/authorities; CASignatureAlgorithms rsa-sha2-512", "", "CASignatureAlgorithms"},
	} {
		t.Run(c.config, func(t *testing.T) {
			t.Parallel()
			const command = "echo $SERVER $KEY $NOTE"
			path := channeltest.WriteFile(t, fill.Replace(c.config+rest))
			printed, _ := exec.Command("ssh", "-F", path, "web", command).Output()
			channeltest.WantEqual(t, "ssh", strings.TrimSpace(string(printed)), c.want)

			f := channeltest.New(t, "ssh: web, ssh_config: '"+path+"'")
			for i, hop := range hops(f) {
				if hop.AgentSocket != "" {
					hops(f)[i].AgentSocket = "agent" // relative to the working directory, as for ssh
				}
			}
			e := f.Attempt(f.Command(command))
			if c.refusal != "" {
				channeltest.WantUnsent(t, e, c.refusal)
				return
			}
			channeltest.WantSent(t, e, events.Succeeded, "")
			channeltest.WantEqual(t, "the channel", strings.TrimSpace(string(e.Result.Stdout)), c.want)
		})
	}
}

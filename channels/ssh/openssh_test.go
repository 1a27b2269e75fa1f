package ssh_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
)

const sshdPath = "/usr/sbin/sshd"

// openSSH is the real sshd behind a loopback port. It is started for each connection, as by inetd,
// so that no port has to be guessed. It allows one session on a connection.
type openSSH struct {
	tb          testing.TB
	dir, addr   string
	connections atomic.Int32
}

func startOpenSSH(tb testing.TB) *openSSH {
	if _, err := os.Stat(sshdPath); err != nil {
		tb.Skip("OpenSSH's server is not installed")
	}
	if os.Getuid() == 0 { // As root, sshd wants the empty folder that its service would have made.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			tb.Skip(err)
		}
	}
	listener := channeltest.Must(net.Listen("tcp", "127.0.0.1:0"))
	s := &openSSH{tb: tb, dir: tb.TempDir(), addr: listener.Addr().String()}
	for _, name := range []string{"host", "client", "authority"} {
		s.keygen("-t", "ed25519", "-N", "", "-f", name)
	}
	s.keygen("-t", "ecdsa", "-N", "", "-f", "host-ecdsa")
	s.keygen("-s", "authority", "-I", "host", "-h", "-n", "127.0.0.1", "host.pub")
	s.write("authorized_keys", s.read("client.pub"))
	s.know("", "host")
	s.write("sshd_config", strings.ReplaceAll(`HostKey DIR/host-ecdsa
HostKey DIR/host
HostCertificate DIR/host-cert.pub
AuthorizedKeysFile DIR/authorized_keys
TrustedUserCAKeys DIR/authority.pub
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
MaxSessions 1
AcceptEnv INTURN_*
SetEnv HOME=DIR
`, "DIR", s.dir))

	var servers sync.WaitGroup
	tb.Cleanup(func() {
		listener.Close()
		servers.Wait()
	})
	servers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.connections.Add(1)
			servers.Go(func() { s.serve(conn.(*net.TCPConn)) })
		}
	})
	return s
}

func (s *openSSH) serve(conn *net.TCPConn) {
	channeltest.Check(conn.SetNoDelay(false)) // as on a socket that sshd accepted itself
	socket := channeltest.Must(conn.File())
	defer socket.Close()
	conn.Close()
	sshd := exec.CommandContext(s.tb.Context(), sshdPath, "-i", "-f", s.path("sshd_config"), "-E", s.path("log"))
	sshd.Stdin, sshd.Stdout = socket, socket
	_ = sshd.Run()
}

func (s *openSSH) path(name string) string { return filepath.Join(s.dir, name) }
func (s *openSSH) read(name string) string {
	return string(channeltest.Must(os.ReadFile(s.path(name))))
}
func (s *openSSH) write(name, text string) {
	channeltest.Check(os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *openSSH) keygen(args ...string) {
	keygen := exec.Command("ssh-keygen", append([]string{"-q"}, args...)...)
	keygen.Dir = s.dir
	channeltest.Must(keygen.Output())
}

// know makes a key the only line of known_hosts.
func (s *openSSH) know(marker, key string) {
	s.write("known_hosts", marker+knownhosts.Normalize(s.addr)+" "+s.read(key+".pub"))
}

func (s *openSSH) fixture(credential string) *channeltest.Fixture {
	return channeltest.New(s.tb, fmt.Sprintf("ssh: '%s@%s', ssh_config: none, known_hosts: %s, credential: {%s}",
		channeltest.Must(user.Current()).Username, s.addr, s.path("known_hosts"), strings.ReplaceAll(credential, "DIR", s.dir)))
}

const clientKey = "ssh_key: {file: DIR/client}"

func TestOpenSSHCommands(t *testing.T) {
	f := startOpenSSH(t).fixture(clientKey)
	for _, c := range []struct {
		command, stdin string
		outcome        events.Outcome
		detail         string
		want           events.Result
	}{
		{`sh -c "printf '%s,' 'a b' c"`, "", events.Succeeded, "", events.Result{ExitCode: new(0), Stdout: []byte("a b,c,")}},
		{`cat; printf no >&2; exit 3`, "\x00\xff\xfe\x80", events.Failed, "status 3",
			events.Result{ExitCode: new(3), Stdout: []byte("\x00\xff\xfe\x80"), Stderr: []byte("no")}},
		{`printf %s "$INTURN_LANE:$INTURN_TICKET:$INTURN_ATTEMPT"`, "", events.Succeeded, "",
			events.Result{ExitCode: new(0), Stdout: []byte("t:42:1")}},
		{`true`, strings.Repeat("unread", 1<<19), events.Succeeded, "", events.Result{ExitCode: new(0)}},
		{`printf begun; kill -9 $$`, "", events.Unknown, "signal KILL", events.Result{Stdout: []byte("begun")}},
	} {
		d := f.Command(c.command)
		d.Call.Stdin = []byte(c.stdin)
		e := f.Attempt(d)
		channeltest.WantSent(t, e, c.outcome, c.detail)
		channeltest.WantEqual(t, c.command, *e.Result, c.want)
	}
}

func TestOpenSSHMaxSessionsHoldsNoLaneUp(t *testing.T) {
	s := startOpenSSH(t)
	f := s.fixture(clientKey)
	channeltest.Must(exec.Command("mkfifo", s.path("pipe")).Output())
	// Neither command can end unless the other runs at the same time.
	wait := channeltest.SendAll(t, f, f.Command("cat "+s.path("pipe")), 1, 1)
	channeltest.WantSent(t, f.Attempt(f.Command("echo > "+s.path("pipe"))), events.Succeeded, "")
	wait()
	channeltest.SendAll(t, f, f.Command("true"), 1, 5)()
}

func TestOpenSSHHostKeys(t *testing.T) {
	s := startOpenSSH(t)
	f := s.fixture(clientKey)
	s.keygen("-t", "rsa", "-b", "2048", "-N", "", "-f", "host-rsa")
	s.know("", "host-rsa")
	channeltest.WantUnsent(t, f.Attempt(f.Command("true")), "host key mismatch")

	s.write("sshd_config", "HostKey "+s.path("host-rsa")+"\n"+s.read("sshd_config"))
	for key, marker := range map[string]string{"host-rsa": "", "host-ecdsa": "", "host": "", "authority": "@cert-authority "} {
		s.know(marker, key)
		channeltest.WantEqual(t, key, f.Check(t.Context(), "t"), nil)
	}
	s.know("@cert-authority ", "client")
	channeltest.WantUnsent(t, f.Attempt(f.Command("true")), "host key refused")

	s.know("", "host")
	s.keygen("-H", "-f", "known_hosts")
	channeltest.WantEqual(t, "hashed", f.Check(t.Context(), "t"), nil)
	s.write("host", s.read("authority"))
	s.write("host.pub", s.read("authority.pub"))
	channeltest.WantUnsent(t, f.Attempt(f.Command("true")), "host key mismatch")
}

func TestOpenSSHEncryptedKeyWithCertificate(t *testing.T) {
	s := startOpenSSH(t)
	s.keygen("-t", "ecdsa", "-a", "1", "-N", channeltest.Token, "-f", "locked")
	s.keygen("-s", "authority", "-I", "ci", "-n", channeltest.Must(user.Current()).Username, "locked.pub")
	const locked, passphrase = "ssh_key: {file: DIR/locked}", ", passphrase: {vault: token}"
	const certificate = ", certificate: DIR/locked-cert.pub"
	for credential, detail := range map[string]string{
		locked:                  "give the credential a passphrase",
		locked + passphrase:     "took none of the keys",
		clientKey + certificate: "is not the certificate of",
		clientKey + ", certificate: DIR/client.pub": "not an OpenSSH certificate",
	} {
		f := s.fixture(credential)
		channeltest.WantUnsent(t, f.Attempt(f.Command("true")), detail)
	}
	f := s.fixture(locked + passphrase + certificate)
	e := f.Attempt(f.Command("echo '" + channeltest.Token + "'"))
	channeltest.WantSent(t, e, events.Succeeded, "")
	channeltest.WantEqual(t, "stdout", string(e.Result.Stdout), "[redacted]\n")
	f.Vault.Store("token", "wrong")
	channeltest.WantUnsent(t, f.Attempt(f.Command("true")), "does not unlock")
}

func TestOpenSSHAgentAfterARefusedKey(t *testing.T) {
	s := startOpenSSH(t)
	held := agent.NewKeyring()
	channeltest.Check(held.Add(agent.AddedKey{PrivateKey: channeltest.Must(ssh.ParseRawPrivateKey([]byte(s.read("client"))))}))
	t.Chdir(s.dir) // The whole path may be too long for a socket.
	t.Setenv("SSH_AUTH_SOCK", "agent")
	f := s.fixture("ssh_key: {file: DIR/host}, ssh_agent: true")
	channeltest.WantUnsent(t, f.Attempt(f.Command("true")), "the ssh-agent gave no keys")

	listener := channeltest.Must(net.Listen("unix", "agent"))
	defer listener.Close()
	go func() { _ = agent.ServeAgent(held, channeltest.Must(listener.Accept())) }()
	channeltest.WantSent(t, f.Attempt(f.Command("true")), events.Succeeded, "")
}

func TestOpenSSHAsJumpHost(t *testing.T) {
	jump, host := startOpenSSH(t), startSSH(t)
	jump.write("known_hosts", jump.read("known_hosts")+host.KnownHosts)
	_, port, _ := net.SplitHostPort(host.Addr)
	sshConfig := channeltest.WriteFile(t, fmt.Sprintf(`Host inner
HostName 127.0.0.1
Port %s
ProxyJump %s
IdentityFile %s
Host *
IdentityAgent none
IdentityFile %s
`, port, jump.addr, channeltest.WriteFile(t, string(host.ClientKey)), jump.path("client")))
	f := channeltest.New(t, "ssh: inner, ssh_config: "+sshConfig+", known_hosts: "+jump.path("known_hosts"))
	channeltest.SendAll(t, f, f.Command("deploy"), 1, 2)()
	channeltest.WantEqual(t, "arrivals", host.Tickets("t"), []uint64{42, 42})
	channeltest.WantEqual(t, "connections to the jump host", jump.connections.Load(), 1)

	host.Close()
	channeltest.WantUnsent(t, f.Attempt(f.Command("deploy")), "the jump host did not connect")
}

func BenchmarkSendOpenSSH(b *testing.B) {
	s := startOpenSSH(b)
	s.write("sshd_config", "MaxSessions 10\n"+s.read("sshd_config"))
	f := s.fixture(clientKey)
	d := f.Command("echo ok")
	f.Attempt(d)
	for b.Loop() {
		if e := f.Attempt(d); e.Outcome != events.Succeeded {
			b.Fatal(e.Detail)
		}
	}
	b.ReportMetric(float64(s.connections.Load()), "logins")
}

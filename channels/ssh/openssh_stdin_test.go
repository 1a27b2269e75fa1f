package ssh_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
)

func (s *openSSH) fixtureAt(t *testing.T, addr, moreKeys string) *channeltest.Fixture {
	return channeltest.New(t, fmt.Sprintf("ssh: '%s@%s', ssh_config: none, known_hosts: %s, credential: {ssh_key: {file: %s}}%s",
		channeltest.Must(user.Current()).Username, addr, channeltest.WriteFile(t, knownhosts.Normalize(addr)+" "+s.read("host.pub")), s.path("client"), moreKeys))
}

func withStdin(f *channeltest.Fixture, command, stdin string) channels.Dispatch {
	d := f.Command(command)
	d.Call.Stdin = []byte(stdin)
	return d
}

// The link passes the start of a script, and drops once the host has said something of it.
func TestCommandDoesNotStartOnPartOfItsStdin(t *testing.T) {
	s := startOpenSSH(t)
	listener := channeltest.Listen(t)
	var link sync.WaitGroup
	link.Go(func() {
		near, far := channeltest.Must(listener.Accept()), channeltest.Must(net.Dial("tcp", s.addr))
		defer far.Close()
		link.Go(func() {
			defer near.Close()
			_, _ = io.Copy(near, far)
		})
		_, _ = io.CopyN(far, near, 3<<20) // past sshd's window, so the shell has read some
	})
	f := s.fixtureAt(t, listener.Addr().String(), "")
	e := f.Attempt(withStdin(f, "sh -s", "touch "+s.path("ran")+"\n#"+strings.Repeat("x", 8<<20)))
	link.Wait()
	if _, err := os.Stat(s.path("ran")); err == nil {
		t.Error("the script ran")
	}
	channeltest.WantUnsent(t, e, "nothing ran")
}

func TestStagingChangesNoResult(t *testing.T) {
	s := startOpenSSH(t)
	staged, streamed := s.fixtureAt(t, s.addr, ""), s.fixtureAt(t, s.addr, ", stdin: stream")
	for _, command := range []string{
		`cat; echo "$0 $# $? 'a' \\" ${inturn_stdin-none} >&2; exit 125`, "# nothing", "no-such-program", "umask",
		`sh -c 'kill -9 $$'`, "echo x >&7; cat <&8; cat <&9", "cat <<'E'\n$HOME\nE",
	} {
		const stdin = "\x00\xff\r\n\n"
		channeltest.WantEqual(t, command, staged.Attempt(withStdin(staged, command, stdin)), streamed.Attempt(withStdin(streamed, command, stdin)))
	}
}

func TestFailedStagingRunsNothing(t *testing.T) {
	s := startOpenSSH(t)
	s.write("sshd_config", "SetEnv HOME="+s.dir+" TMPDIR="+s.path("absent")+"\n"+s.read("sshd_config"))
	f := s.fixture(clientKey)
	channeltest.WantUnsent(t, f.Attempt(withStdin(f, "echo ran", "x")), "absent")
	f = s.fixtureAt(t, s.addr, ", stdin: stream")
	channeltest.WantSent(t, f.Attempt(withStdin(f, "echo ran", "x")), events.Succeeded, "")
}

func TestForcedCommandNeedsStreamedStdin(t *testing.T) {
	s := startOpenSSH(t)
	s.write("authorized_keys", `command="test \"$SSH_ORIGINAL_COMMAND\" = deploy && cat" `+s.read("client.pub"))
	f := s.fixture(clientKey)
	channeltest.WantSent(t, f.Attempt(withStdin(f, "deploy", "x")), events.Failed, "stdin: stream")
	f = s.fixtureAt(t, s.addr, ", stdin: stream")
	channeltest.WantSent(t, f.Attempt(withStdin(f, "deploy", "x")), events.Succeeded, "")
}

func TestProcessLeftRunningHoldsNothingUpAndLivesOn(t *testing.T) {
	t.Parallel()
	s := startOpenSSH(t)
	channeltest.Must(exec.Command("mkfifo", s.path("go"), s.path("done")).Output())
	f := s.fixtureAt(t, s.addr, ", timeout: 30s")
	e := f.Attempt(f.Command("cd " + s.dir + "; nohup sh -c 'cat go && echo later; echo $? > done' & echo started"))
	s.write("go", "more output")
	channeltest.WantEqual(t, "status of its later writes", s.read("done"), "0\n")
	channeltest.WantSent(t, e, events.Succeeded, "left a process running")
	channeltest.WantEqual(t, "stdout", string(e.Result.Stdout), "started\n")
}

func TestPermitIsAskedBeforeACommand(t *testing.T) {
	jump, host := startOpenSSH(t), startSSH(t)
	jump.write("known_hosts", jump.read("known_hosts")+host.KnownHosts)
	sshConfig := channeltest.WriteFile(t, fmt.Sprintf("Match user deploy\nProxyJump %s\nHost *\nIdentityAgent none\nIdentityFile %s\nIdentityFile %s\n",
		jump.addr, jump.path("client"), channeltest.WriteFile(t, string(host.ClientKey))))
	for _, f := range []*channeltest.Fixture{
		sshFixture(t, host, host.Addr, ""),
		channeltest.New(t, "ssh: deploy@"+host.Addr+", ssh_config: "+sshConfig+", known_hosts: "+jump.path("known_hosts")),
	} {
		d := f.Command("refused")
		d.Permit = func() error { return errors.New("the lease has run out") }
		channeltest.WantUnsent(t, f.Attempt(d), "the lease has run out")
		channeltest.WantSent(t, f.Attempt(f.Command("allowed")), events.Succeeded, "")
	}
	channeltest.WantEqual(t, "arrivals", len(host.Arrivals()), 2)
}

func TestAbandonedCommandResetsItsConnection(t *testing.T) {
	host, listener := startSSH(t), channeltest.Listen(t)
	var silent atomic.Bool
	host.Handle(func(target.Arrival) target.Answer {
		silent.Store(true)
		return target.Answer{}
	})
	ending := make(chan error)
	go func() {
		near, far := channeltest.Must(listener.Accept()), channeltest.Must(net.Dial("tcp", host.Addr))
		defer near.Close()
		defer far.Close()
		go func() { _, _ = io.Copy(muted{near, &silent}, far) }()
		_, err := io.Copy(far, near)
		ending <- err
	}()
	f := sshFixture(t, host, listener.Addr().String(), "")
	hurryKeepalives(f)
	channeltest.WantSent(t, f.Attempt(f.Command("deploy")), events.Unknown, "")
	if err := <-ending; !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the connection ended with %v; want a reset", err)
	}
}

package ssh_test

import (
	"context"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/inturn-gateway/inturn/channels/ssh"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
)

func startSSH(t *testing.T) *target.SSH {
	host := channeltest.Must(target.StartSSH())
	t.Cleanup(host.Close)
	return host
}

// sshFixture reaches host at addr, with the key in the vault.
func sshFixture(t *testing.T, host *target.SSH, addr, moreKeys string, more ...string) *channeltest.Fixture {
	knownHosts := channeltest.WriteFile(t, strings.Replace(host.KnownHosts, knownhosts.Normalize(host.Addr), knownhosts.Normalize(addr), 1))
	f := channeltest.New(t, "ssh: deploy@"+addr+", ssh_config: none, known_hosts: "+knownHosts+
		", credential: {ssh_key: {vault: key}}"+moreKeys, more...)
	f.Vault.Store("key", string(host.ClientKey))
	return f
}

func TestCommandArrivesAsApproved(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	channeltest.WantEqual(t, "check", f.Check(t.Context(), "t"), nil)
	d := f.Command(`sh -c "printf '%s,' 'a b' c"`)
	d.Call.Stdin = []byte("\x00\xff\n")
	channeltest.WantEqual(t, "evidence", f.Attempt(d),
		events.Evidence{Outcome: events.Succeeded, Result: &events.Result{ExitCode: new(0), Stdout: []byte("ok 1\n")}})
	got := host.Arrivals()[0]
	channeltest.WantEqual(t, "arrival", got, target.Arrival{
		Seq: 1, Time: got.Time, Lane: "t", Ticket: 42, Attempt: 1, User: "deploy", Command: d.Call.Command, Stdin: d.Call.Stdin,
	})
}

func TestExitStatusGivesOutcome(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, ", outcomes: {3: succeeded, 255: unknown}")
	for status, want := range map[int]events.Outcome{0: events.Succeeded, 1: events.Failed, 3: events.Succeeded, 255: events.Unknown} {
		host.Handle(func(target.Arrival) target.Answer { return target.Answer{ExitCode: status} })
		e := f.Attempt(f.Command("deploy"))
		channeltest.WantSent(t, e, want, "")
		channeltest.WantEqual(t, "exit code", *e.Result.ExitCode, status)
	}
	channeltest.WantEqual(t, "connections", host.Connections(), 1)
}

func TestLostExitStatusIsUnknownAndSentOnce(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	f.Attempt(f.Command("first"))
	host.LoseAnswer(target.Any)
	channeltest.WantSent(t, f.Attempt(f.Command("second")), events.Unknown, "connection was lost")
	channeltest.WantEqual(t, "arrivals", len(host.Arrivals()), 2)
}

func TestDroppedIdleLoginIsReplaced(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	for range 3 {
		channeltest.WantSent(t, f.Attempt(f.Command("deploy")), events.Succeeded, "")
		host.DropConnections()
	}
	channeltest.WantEqual(t, "arrivals", len(host.Arrivals()), 3)
}

func TestStoppingOneCommandLeavesOthers(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	release := host.Hold(target.Any)
	wait := channeltest.SendAll(t, f, f.Command("others"), 2*ssh.MaxHandshakes, 1)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		channeltest.Must(host.Await(ctx, 2*ssh.MaxHandshakes+1))
		cancel()
	}()
	e := f.Send(ctx, f.Command("stopped"))
	release()
	wait()
	channeltest.WantSent(t, e, events.Unknown, "stopped waiting")
}

func TestOutputsShareTheLimitAndAreRedacted(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "", "limits: {result_bytes: 1024}")
	for _, c := range []struct{ stdout, stderr, keptOut, keptErr int }{
		{3 << 20, 10, 1014, 10}, {10, 3 << 20, 10, 1014}, {2000, 2000, 512, 512}, {1000, 24, 1000, 24},
	} {
		host.Handle(func(target.Arrival) target.Answer {
			return target.Answer{Stdout: make([]byte, c.stdout), Stderr: make([]byte, c.stderr)}
		})
		result := f.Attempt(f.Command("talk")).Result
		channeltest.WantEqual(t, "kept", []int{len(result.Stdout), len(result.Stderr)}, []int{c.keptOut, c.keptErr})
		channeltest.WantEqual(t, "truncated", result.Truncated, c.stdout+c.stderr > 1024)
	}
	host.Handle(func(target.Arrival) target.Answer {
		return target.Answer{Stdout: host.ClientKey, Stderr: host.ClientKey}
	})
	result := f.Attempt(f.Command("cat key")).Result
	channeltest.WantEqual(t, "outputs", string(result.Stdout)+string(result.Stderr), "[redacted]\n[redacted]\n")
}

func TestChangedLoginIsInForceAtOnce(t *testing.T) {
	host, other := startSSH(t), startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	refusedAfter := func(change func(), detail string) {
		t.Helper()
		f.Vault.Store("key", string(host.ClientKey))
		knownHosts := hops(f)[0].KnownHosts[0]
		channeltest.Check(os.WriteFile(knownHosts, []byte("\r\n# hosts\r\n"+strings.Replace(host.KnownHosts, "\n", "\r\n", 1)), 0o600))
		channeltest.WantSent(t, f.Attempt(f.Command("before")), events.Succeeded, "")
		change()
		channeltest.WantUnsent(t, f.Attempt(f.Command("after")), detail)
	}
	knowing := func(text string) func() {
		return func() { channeltest.Check(os.WriteFile(hops(f)[0].KnownHosts[0], []byte(text), 0o600)) }
	}
	refusedAfter(func() { f.Vault.Store("key", string(other.ClientKey)) }, "took none of the keys")
	refusedAfter(func() { f.Vault.Store("key", "no key") }, "as ssh-keygen writes it")
	refusedAfter(func() { f.Vault.Delete("key") }, "the vault lacks key")
	refusedAfter(knowing(other.KnownHosts), "ssh-keyscan")
	refusedAfter(knowing("\ufeff"+host.KnownHosts), "byte order mark")
	refusedAfter(knowing(host.KnownHosts+"@revoked "+host.KnownHosts), "revoked")
	refusedAfter(knowing(strings.Replace(other.KnownHosts, knownhosts.Normalize(other.Addr), knownhosts.Normalize(host.Addr), 1)),
		"host key mismatch")
	for _, a := range host.Arrivals() {
		channeltest.WantEqual(t, "command", a.Command, "before")
	}
}

// muted passes bytes on until it is told to swallow them, as a dead network does.
type muted struct {
	io.Writer
	silent *atomic.Bool
}

func (m muted) Write(p []byte) (int, error) {
	if m.silent.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

// relay passes one connection on to addr.
func relay(t *testing.T, addr string, silent *atomic.Bool) string {
	listener := channeltest.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		near, far := channeltest.Must(listener.Accept()), channeltest.Must(net.Dial("tcp", addr))
		defer near.Close()
		defer far.Close()
		go func() { _, _ = io.Copy(muted{near, silent}, far) }()
		_, _ = io.Copy(far, near)
	}()
	return listener.Addr().String()
}

func TestKeepalivesFindASilentHost(t *testing.T) {
	host := startSSH(t)
	var silent atomic.Bool
	host.Handle(func(target.Arrival) target.Answer {
		silent.Store(true)
		return target.Answer{}
	})
	f := sshFixture(t, host, relay(t, host.Addr, &silent), ", timeout: 1m")
	hurryKeepalives(f)
	channeltest.WantSent(t, f.Attempt(f.Command("deploy")), events.Unknown, "connection was lost")
}

func TestStalledLoginIsUnsent(t *testing.T) {
	host := startSSH(t)
	var silent atomic.Bool
	silent.Store(true)
	f := sshFixture(t, host, relay(t, host.Addr, &silent), ", timeout: 500ms")
	channeltest.WantUnsent(t, f.Attempt(f.Command("deploy")), "did not finish")
}

package channels

import (
	"context"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
)

func startSSH(t *testing.T) *target.SSH {
	host := must(target.StartSSH())
	t.Cleanup(host.Close)
	return host
}

// sshFixture reaches host at addr, with the key in the vault.
func sshFixture(t *testing.T, host *target.SSH, addr, moreKeys string, more ...string) *fixture {
	knownHosts := writeFile(t, strings.Replace(host.KnownHosts, knownhosts.Normalize(host.Addr), knownhosts.Normalize(addr), 1))
	f := newFixture(t, "ssh: deploy@"+addr+", ssh_config: none, known_hosts: "+knownHosts+
		", credential: {ssh_key: {vault: key}}"+moreKeys, more...)
	f.vault.Store("key", string(host.ClientKey))
	return f
}

func TestCommandArrivesAsApproved(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	wantEqual(t, "check", f.Check(t.Context(), "t"), nil)
	d := f.command(`sh -c "printf '%s,' 'a b' c"`)
	d.Call.Stdin = []byte("\x00\xff\n")
	wantEqual(t, "evidence", f.send(d),
		events.Evidence{Outcome: events.Succeeded, Result: &events.Result{ExitCode: new(0), Stdout: []byte("ok 1\n")}})
	got := host.Arrivals()[0]
	wantEqual(t, "arrival", got, target.Arrival{
		Seq: 1, Time: got.Time, Lane: "t", Ticket: 42, Attempt: 1, User: "deploy", Command: d.Call.Command, Stdin: d.Call.Stdin,
	})
}

func TestExitStatusGivesOutcome(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, ", outcomes: {3: succeeded, 255: unknown}")
	for status, want := range map[int]events.Outcome{0: events.Succeeded, 1: events.Failed, 3: events.Succeeded, 255: events.Unknown} {
		host.Handle(func(target.Arrival) target.Answer { return target.Answer{ExitCode: status} })
		e := f.send(f.command("deploy"))
		wantSent(t, e, want, "")
		wantEqual(t, "exit code", *e.Result.ExitCode, status)
	}
	wantEqual(t, "connections", host.Connections(), 1)
}

func TestLostExitStatusIsUnknownAndSentOnce(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	f.send(f.command("first"))
	host.LoseAnswer(target.Any)
	wantSent(t, f.send(f.command("second")), events.Unknown, "connection was lost")
	wantEqual(t, "arrivals", len(host.Arrivals()), 2)
}

func TestDroppedIdleLoginIsReplaced(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	for range 3 {
		wantSent(t, f.send(f.command("deploy")), events.Succeeded, "")
		host.DropConnections()
	}
	wantEqual(t, "arrivals", len(host.Arrivals()), 3)
}

func TestStoppingOneCommandLeavesOthers(t *testing.T) {
	host := startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	release := host.Hold(target.Any)
	wait := sendAll(t, f, f.command("others"), 2*maxHandshakes, 1)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		must(host.Await(ctx, 2*maxHandshakes+1))
		cancel()
	}()
	e := f.Send(ctx, f.command("stopped"))
	release()
	wait()
	wantSent(t, e, events.Unknown, "stopped waiting")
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
		result := f.send(f.command("talk")).Result
		wantEqual(t, "kept", []int{len(result.Stdout), len(result.Stderr)}, []int{c.keptOut, c.keptErr})
		wantEqual(t, "truncated", result.Truncated, c.stdout+c.stderr > 1024)
	}
	host.Handle(func(target.Arrival) target.Answer {
		return target.Answer{Stdout: host.ClientKey, Stderr: host.ClientKey}
	})
	result := f.send(f.command("cat key")).Result
	wantEqual(t, "outputs", string(result.Stdout)+string(result.Stderr), "[redacted]\n[redacted]\n")
}

func TestChangedLoginIsInForceAtOnce(t *testing.T) {
	host, other := startSSH(t), startSSH(t)
	f := sshFixture(t, host, host.Addr, "")
	refusedAfter := func(change func(), detail string) {
		t.Helper()
		f.vault.Store("key", string(host.ClientKey))
		knownHosts := f.config.Targets["t"].SSH[0].KnownHosts[0]
		check(os.WriteFile(knownHosts, []byte("\r\n# hosts\r\n"+strings.Replace(host.KnownHosts, "\n", "\r\n", 1)), 0o600))
		wantSent(t, f.send(f.command("before")), events.Succeeded, "")
		change()
		wantUnsent(t, f.send(f.command("after")), detail)
	}
	knowing := func(text string) func() {
		return func() { check(os.WriteFile(f.config.Targets["t"].SSH[0].KnownHosts[0], []byte(text), 0o600)) }
	}
	refusedAfter(func() { f.vault.Store("key", string(other.ClientKey)) }, "took none of the keys")
	refusedAfter(func() { f.vault.Store("key", "no key") }, "as ssh-keygen writes it")
	refusedAfter(func() { f.vault.Delete("key") }, "the vault lacks key")
	refusedAfter(knowing(other.KnownHosts), "ssh-keyscan")
	refusedAfter(knowing("\ufeff"+host.KnownHosts), "byte order mark")
	refusedAfter(knowing(host.KnownHosts+"@revoked "+host.KnownHosts), "revoked")
	refusedAfter(knowing(strings.Replace(other.KnownHosts, knownhosts.Normalize(other.Addr), knownhosts.Normalize(host.Addr), 1)),
		"host key mismatch")
	for _, a := range host.Arrivals() {
		wantEqual(t, "command", a.Command, "before")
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
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		near, far := must(listener.Accept()), must(net.Dial("tcp", addr))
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
	f.channels["t"].(*sshChannel).keepalive = 200 * time.Millisecond
	wantSent(t, f.send(f.command("deploy")), events.Unknown, "connection was lost")
}

func TestStalledLoginIsUnsent(t *testing.T) {
	host := startSSH(t)
	var silent atomic.Bool
	silent.Store(true)
	f := sshFixture(t, host, relay(t, host.Addr, &silent), ", timeout: 500ms")
	wantUnsent(t, f.send(f.command("deploy")), "did not finish")
}

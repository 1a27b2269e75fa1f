package server_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func wantMissing(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s should not exist: %v", path, err)
	}
}

func TestPortInUseLeavesNothingBehind(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	for _, setting := range []string{"listen", "nats_listen"} {
		g := st.New(t, setting+": "+taken.Addr().String())
		wantError(t, g.Start(), taken.Addr().String(), "already in use", "change "+setting+" in")
		wantMissing(t, g.Path("data"))
		wantMissing(t, g.Path("inturn.key"))
	}
}

func TestKeyFileIsMadeOnce(t *testing.T) {
	g := st.Start(t, "")
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	key := g.Path("inturn.key")
	info, err := os.Stat(key)
	must(t, err, g.Stop(), os.Rename(key, g.Path("kept")))
	if info.Mode() != 0o600 {
		t.Errorf("the key file has mode %v", info.Mode())
	}

	wantError(t, g.Start(), key, "is missing", "put the key file back")
	wantMissing(t, key)
	must(t, os.WriteFile(key, []byte("hunter2\n"), 0o600))
	wantError(t, g.Start(), key, "line 1")

	must(t, os.Rename(g.Path("kept"), key), g.Start())
	if ticket := st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write); ticket.Ref != "release:2" {
		t.Errorf("after the restart: %s", ticket.Ref)
	}
}

func TestKeyFileCannotBeLinkedIntoTheDataFolder(t *testing.T) {
	g := st.New(t, "key_file: ./keys/inturn.key")
	must(t, os.Mkdir(g.Path("data"), 0o700), os.Symlink("data", g.Path("keys")))
	wantError(t, g.Start(), "inside the data folder")
}

func TestSecondServerLeavesTheFirstAlone(t *testing.T) {
	first := st.Start(t, "")
	second := st.New(t, "data: "+first.Path("data")+"\nkey_file: "+first.Path("inturn.key"))
	wantError(t, second.Start(), first.Path("data"))
	second.Configure("socket: " + first.Socket)
	wantError(t, second.Start(), "already in use", "change socket in")
	must(t, newClient(t, client.Options{URL: "unix://" + first.Socket}).Health(t.Context()))
}

func newClient(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	c, err := client.New(options)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestSocketVerifiesTheProcess(t *testing.T) {
	g := st.New(t, "socket: ./shared.sock")
	leftover, err := net.ListenUnix("unix", &net.UnixAddr{Name: g.Path("shared.sock")})
	must(t, err)
	leftover.SetUnlinkOnClose(false)
	must(t, leftover.Close(), g.Start())
	if info, err := os.Stat(g.Socket); err != nil || info.Mode().Perm() != 0o666 {
		t.Errorf("another user cannot connect: %v, %v", info, err)
	}

	for url, verified := range map[string]bool{"unix://" + g.Socket: true, g.URL: false} {
		agent := newClient(t, client.Options{URL: url, Token: st.Token(st.AgentA), Session: url, Process: &events.Process{PID: os.Getpid(), Verified: true}})
		ticket, err := agent.Submit(t.Context(), &api.Request{Action: "write"}, client.SubmitOptions{})
		must(t, err)
		if got := ticket.Session.Process; got.PID != os.Getpid() || got.Verified != verified {
			t.Errorf("over %s the process is %+v", url, got)
		}
	}
	must(t, g.Stop())
	wantMissing(t, g.Socket)
}

func TestLongSocketPathIsFatalOnlyIfChosen(t *testing.T) {
	long := strings.Repeat("d", 120)
	if g := st.Start(t, "data: ./"+long); g.Socket != "" || !strings.Contains(g.Log(), "without a Unix socket") {
		t.Errorf("the socket is %q", g.Socket)
	}
	wantError(t, st.New(t, "socket: ./"+long).Start(), "choose a shorter path")
}

func TestRestoredMarkerIsRecordedAndRemoved(t *testing.T) {
	g := st.Start(t, "")
	must(t, g.Stop(), os.WriteFile(g.Path("data/restored"), nil, 0o600), g.Start())
	g.AwaitEvent(events.ControlLane, 0, events.Restored)
	wantMissing(t, g.Path("data/restored"))
}

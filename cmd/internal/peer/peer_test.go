package peer_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/cmd/internal/peer"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// connect returns the context of a connection from this process to itself.
func connect(t *testing.T, network, address string) context.Context {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := net.Dial(network, listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()
	return peer.WithConn(t.Context(), accepted)
}

func describe(t *testing.T, pid int) events.Process {
	t.Helper()
	process, err := peer.Describe(pid)
	if err != nil {
		t.Fatal(err)
	}
	return process
}

func startChild(t *testing.T) *exec.Cmd {
	t.Helper()
	child := exec.CommandContext(t.Context(), "sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	return child
}

func TestIdentify(t *testing.T) {
	socket, tcp := connect(t, "unix", filepath.Join(t.TempDir(), "s")), connect(t, "tcp", "127.0.0.1:0")
	child := startChild(t).Process.Pid
	claim := func(pid int) string { return fmt.Sprintf(`{"pid": %d, "executable": "/lie", "verified": true}`, pid) }
	verified := func(pid int) *events.Process {
		process := describe(t, pid)
		process.Verified = true
		return &process
	}
	for _, c := range []struct {
		name  string
		ctx   context.Context
		claim string
		want  *events.Process
	}{
		{"the peer, unasked", socket, "", verified(os.Getpid())},
		{"the peer", socket, claim(os.Getpid()), verified(os.Getpid())},
		{"an ancestor", socket, claim(os.Getppid()), verified(os.Getppid())},
		{"another process", socket, claim(child), &events.Process{PID: child, Executable: "/lie"}},
		{"a claim over TCP", tcp, claim(os.Getpid()), &events.Process{PID: os.Getpid(), Executable: "/lie"}},
		{"nothing over TCP", tcp, "", nil},
	} {
		got, err := peer.Identify(c.ctx, c.claim)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", c.name, err, diff)
		}
	}
	if _, err := peer.Identify(socket, `{"pid": "1"}`); err == nil || api.AsProblem(err).Status != 400 {
		t.Errorf("a broken claim: got %v, want a 400", err)
	}
}

func TestDescribe(t *testing.T) {
	self := describe(t, os.Getpid())
	if filepath.Base(self.Executable) != filepath.Base(os.Args[0]) || time.Since(self.Started).Abs() > time.Hour {
		t.Errorf("this process is described as %+v", self)
	}
}

func TestAlive(t *testing.T) {
	child := startChild(t)
	known := describe(t, child.Process.Pid)
	predecessor, elsewhere := known, known
	predecessor.Started = known.Started.Add(-time.Minute)
	elsewhere.Host = "elsewhere"
	if !peer.Alive(known) || peer.Alive(predecessor) {
		t.Errorf("running: alive = %t; an earlier holder of its id: %t", peer.Alive(known), peer.Alive(predecessor))
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	if peer.Alive(known) || !peer.Alive(elsewhere) {
		t.Errorf("ended: alive = %t; its namesake on another host: %t", peer.Alive(known), peer.Alive(elsewhere))
	}
}

package interop

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
)

// patience only turns a hang into a failure. No test comes near it.
const patience = 2 * time.Minute

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// command prepares a program that ends with the test. Of this process's environment it gets only
// PATH, so that it cannot find a real gateway, cluster or credential.
func command(t *testing.T, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(bounded(t), program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	cmd.Stderr = t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

func node(t *testing.T, env []string, args ...string) *exec.Cmd {
	return command(t, env, "node", args...)
}

// A process is a running program whose output the test reads.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout *bufio.Reader
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended, and the process with it
	return &process{t, cmd, bufio.NewReader(stdout)}
}

// next waits for the process's next line, which is JSON.
func next[T any](p *process) T {
	p.t.Helper()
	line, err := p.stdout.ReadBytes('\n')
	if err != nil {
		p.t.Fatalf("%s printed no line: %v", p.cmd, err)
	}
	return decode[T](p.t, line)
}

// finish waits for the process to succeed, and returns its unread output.
func (p *process) finish() string {
	p.t.Helper()
	rest, err := io.ReadAll(p.stdout)
	check(p.t, err)
	if err := p.cmd.Wait(); err != nil {
		p.t.Fatalf("%s: %v\n%s", p.cmd, err, rest)
	}
	return string(rest)
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

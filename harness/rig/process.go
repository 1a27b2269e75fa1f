package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Process is a running or finished inturn command whose output is kept.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// Command prepares a client command with the gateway's address and the named token. It is killed
// when ctx ends.
func (g *Gateway) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, g.options.Binary, args...)
	cmd.Dir = g.options.Dir
	cmd.Env = append(environment(), "INTURN_URL="+g.URL, "INTURN_TOKEN="+g.Token(name))
	return cmd
}

// Spawn starts a client command as a process, and a session, of its own.
func (g *Gateway) Spawn(ctx context.Context, name string, args ...string) (*Process, error) {
	cmd := g.Command(ctx, name, args...)
	cmd.Env = append(cmd.Env, fmt.Sprintf("INTURN_SESSION=%s-%d", name, g.spawned.Add(1)))
	return StartProcess(cmd)
}

// UntilHangUp returns a context that ends when the terminal or the pipe for output closes. Either
// would otherwise end this process before it has cleaned up.
func UntilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE)
}

// environment is this process's, less whatever could point a command at another gateway.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "INTURN_") })
}

// StartProcess starts cmd, as another user if its SysProcAttr names one, and keeps its output.
func StartProcess(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	attributes := childAttributes()
	if cmd.SysProcAttr != nil {
		attributes.Credential = cmd.SysProcAttr.Credential
	}
	cmd.SysProcAttr = attributes
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // ProcessState says how it ended
	}()
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended and all its output is read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ended reports whether Done is closed.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end and returns its exit status, which is -1 after a signal.
func (p *Process) Wait() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(sig os.Signal) {
	_ = p.cmd.Process.Signal(sig) // a child of ours refuses one only by being gone
}

// Kill ends the process at once and waits for that.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.done
}

// Stdout returns what the process has written to standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has written to standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// output is a buffer that can be read while a process writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

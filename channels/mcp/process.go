package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/inturn-gateway/inturn/events/redact"
)

const (
	// A server has exitOnEOF to leave once its input is closed, and then exitOnSignal after SIGTERM,
	// which a wrapper such as sudo or docker passes on.
	exitOnEOF    = 300 * time.Millisecond
	exitOnSignal = 700 * time.Millisecond
	// exitOnKill is long enough for a system call that was under way.
	exitOnKill = 5 * time.Second

	keptErrorOutput   = 64 << 10
	quotedErrorOutput = 500
)

// watchdog leads the server's process group, and kills it when its own input closes. The kernel closes
// that if the gateway dies, so no call of one run is left running under the next.
const watchdog = "trap '' TERM; read -r _; kill -s KILL 0"

// process is a running local server, in a process group of its own.
type process struct {
	stdin, stdout, stderr *os.File
	errorOutput           tail

	leader   *exec.Cmd
	server   *exec.Cmd
	exited   chan struct{} // the server's own process has
	detached chan struct{} // so has each process that shared its stderr
}

func startProcess(server *exec.Cmd) (_ *process, err error) {
	p := &process{server: server, exited: make(chan struct{}), detached: make(chan struct{})}
	p.leader = &exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", watchdog}, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	if _, err := p.leader.StdinPipe(); err != nil { // Wait closes it
		return nil, err
	}
	if err := p.leader.Start(); err != nil {
		return nil, err
	}
	var in, out, errOut *os.File
	var failures [3]error
	in, p.stdin, failures[0] = os.Pipe()
	p.stdout, out, failures[1] = os.Pipe()
	p.stderr, errOut, failures[2] = os.Pipe()
	defer closeAll(in, out, errOut)
	if err = errors.Join(failures[:]...); err == nil {
		server.Stdin, server.Stdout, server.Stderr = in, out, errOut
		server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.leader.Process.Pid}
		err = server.Start()
	}
	if err != nil {
		closeAll(p.stdin, p.stdout, p.stderr)
		p.killGroup()
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = server.Wait() // ProcessState has the status
	}()
	go func() {
		defer close(p.detached)
		_, _ = io.Copy(&p.errorOutput, p.stderr)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to flush
	}
}

// killGroup may use the group's id, since the leader keeps it from being reused until it is waited for.
func (p *process) killGroup() {
	_ = syscall.Kill(-p.leader.Process.Pid, syscall.SIGKILL) // it fails only if all are dead
	_ = p.leader.Wait()
}

// stop ends the whole group, and reports whether it was seen to die. It is called once, and leaves
// stdout open, which may still hold answers.
func (p *process) stop() (dead bool) {
	closeAll(p.stdin)
	if !closesWithin(p.exited, exitOnEOF) {
		_ = syscall.Kill(-p.leader.Process.Pid, syscall.SIGTERM)
		closesWithin(p.exited, exitOnSignal)
	}
	p.killGroup()
	defer closeAll(p.stderr)
	return closesWithin(p.exited, exitOnKill) && closesWithin(p.detached, exitOnSignal)
}

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// exitError says how a stopped server ended, with the last that it wrote to stderr.
func (p *process) exitError(secrets *redact.Redactor) error {
	how := "the server closed its output"
	if isClosed(p.exited) {
		how = fmt.Sprintf("the server ended (%v)", p.server.ProcessState)
	}
	last := strings.TrimSpace(secrets.String(p.errorOutput.String())) // before the cut, which could halve a secret
	if last == "" {
		return errors.New(how)
	}
	return fmt.Errorf("%s after writing: %s", how, last[max(len(last)-quotedErrorOutput, 0):])
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 2*keptErrorOutput {
		t.data = append(t.data[:0], t.data[len(t.data)-keptErrorOutput:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}

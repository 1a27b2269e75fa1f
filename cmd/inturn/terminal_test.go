package main_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
)

// terminal is a verb that runs on a pseudo-terminal.
type terminal struct {
	cmd      *exec.Cmd
	keyboard *os.File
	drained  chan struct{}

	mu    sync.Mutex
	shown strings.Builder
}

func (f fixture) onTerminal(t *testing.T, who string, args ...string) *terminal {
	t.Helper()
	tty := &terminal{cmd: f.Command(t.Context(), who, args...), drained: make(chan struct{})}
	var err error
	if tty.keyboard, err = pty.StartWithSize(tty.cmd, &pty.Winsize{Rows: 24, Cols: 100}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tty.keyboard.Close() })
	go func() {
		defer close(tty.drained)
		_, _ = io.Copy(tty, tty.keyboard) // Linux ends it with EIO
	}()
	return tty
}

func (tty *terminal) Write(b []byte) (int, error) {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	return tty.shown.Write(b)
}

func (tty *terminal) screen() string {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	return tty.shown.String()
}

func (tty *terminal) answer(t *testing.T, question, keys string) {
	t.Helper()
	awaitOutput(t, tty.screen, question)
	if _, err := tty.keyboard.WriteString(keys); err != nil {
		t.Fatal(err)
	}
}

func (tty *terminal) mustExit(t *testing.T, want int, saying string) {
	t.Helper()
	<-tty.drained
	_ = tty.cmd.Wait() // the status is checked below
	screen := tty.screen()
	if status := tty.cmd.ProcessState.ExitCode(); status != want || !strings.Contains(screen, saying) {
		t.Errorf("exit status %d, want %d and %q; the screen:\n%s", status, want, saying, screen)
	}
	if strings.ContainsAny(screen, "\x1b\u202e\u200b") {
		t.Errorf("a control character reached the terminal: %+q", screen)
	}
}

func TestApproveAsksOnATerminal(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	const forged = "\u202e\u200b\x1b[2K"
	f.askToWrite(t, "first")
	second := f.askToWrite(t, forged+strings.Repeat("\nline", 200)+"\nthe tail")

	const question = "Approve prod:2? It will not be sent yet: it waits for 1. [y/N]"
	for keys, status := range map[string]int{"\n": 1, "no\n": 1, "\x04": 1, "\x03": 130} {
		tty := f.onTerminal(t, rig.Reviewer, "approve", second.Ref)
		tty.answer(t, question, keys)
		tty.mustExit(t, status, "| the tail")
	}
	if ticket, err := f.Client(rig.Reviewer).Ticket(t.Context(), second.Ref, 0); err != nil || ticket.State != lanes.Pending {
		t.Fatalf("without a yes the ticket is %q, %v", ticket.State, err)
	}

	f.onTerminal(t, rig.Reviewer, "cards").mustExit(t, 0, "hidden; see all with: inturn show prod:2")
	tty := f.onTerminal(t, rig.Reviewer, "approve", second.Ref)
	tty.answer(t, question, "Y\n")
	tty.mustExit(t, 0, "prod:2 approved, waiting for 1")
	f.onTerminal(t, rig.Reviewer, "approve", second.Ref).mustExit(t, 6, "approved")
	f.onTerminal(t, rig.Reviewer, "approve", "prod:1", "--yes").mustExit(t, 0, "prod:1")

	// The target gets the original bytes, and echoes them.
	f.onTerminal(t, rig.AgentB, "wait", second.Ref).mustExit(t, 0, `\u202e\u200b\x1b[2K`+"\r\nline")
	f.onTerminal(t, rig.AgentB, "wait", second.Ref, "--json").mustExit(t, 0, `\u202e\u200b\u001b[2K`)
	if body := string(f.docs.Arrivals()[1].Body); !strings.HasPrefix(body, forged) {
		t.Errorf("the target got %+.20q", body)
	}
}

func TestSecretIsTypedUnseen(t *testing.T) {
	t.Parallel()
	tty := startFixture(t).onTerminal(t, rig.Reviewer, "secret", "set", "docs")
	tty.answer(t, "Value (hidden):", "hunter2-and-more\n")
	tty.mustExit(t, 0, "secret docs set")
	if strings.Contains(tty.screen(), "hunter2") {
		t.Errorf("the secret was echoed: %q", tty.screen())
	}
}

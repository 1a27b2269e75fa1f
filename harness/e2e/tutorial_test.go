package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
)

// The page's sh blocks run in one shell. Each text block holds lines that the block before it prints.
func TestTheTutorialDoesWhatItSays(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the tutorial needs python3")
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	const separator = "--- next block ---"
	var script string
	var expected []string // for each sh block
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script, expected = script+block[2]+"echo '"+separator+"'\n", append(expected, "")
		} else {
			expected[len(expected)-1] = block[2]
		}
	}
	outputs := strings.Split(runShell(t, withFreePorts(t, script, "8000", "7442", "7443")), separator)
	for i, lines := range expected {
		rest := outputs[i]
		for line := range strings.Lines(lines) {
			var found bool
			if _, rest, found = strings.Cut(rest, "\n"+strings.TrimSuffix(line, "\n")); !found {
				t.Fatalf("block %d does not print %q in its turn:%s", i+1, line, outputs[i])
			}
		}
	}
}

func withFreePorts(t *testing.T, script string, ports ...string) string {
	t.Helper()
	var pairs []string
	for _, port := range ports {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		pairs = append(pairs, port, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return strings.NewReplacer(pairs...).Replace(script)
}

// runShell runs a script in an empty folder, with inturn on its PATH, and ends what it leaves running.
func runShell(t *testing.T, script string) string {
	t.Helper()
	bin, home := t.TempDir(), rigtest.ShortTempDir(t)
	if err := os.Symlink(rigtest.Binary(t), filepath.Join(bin, "inturn")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-ec", script)
	shell.Dir, shell.Env = home, []string{"HOME=" + home, fmt.Sprintf("PATH=%s:%s", bin, os.Getenv("PATH"))}
	shell.SysProcAttr, shell.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	output, err := shell.CombinedOutput()
	if err != nil {
		if shell.Process != nil {
			_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // the group may be empty already
		}
		t.Fatalf("%v, after:\n%s", err, output)
	}
	return string(output)
}

package staging

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// run gives a line to a shell as sshd would, and checks that no file is left.
func run(t *testing.T, shell, line, stdin string) (string, Progress) {
	t.Helper()
	words := strings.Fields(shell)
	if _, err := exec.LookPath(words[0]); err != nil {
		t.Skipf("%s is not installed", words[0])
	}
	dir := t.TempDir()
	cmd := exec.Command(words[0], append(words[1:], "-c", line)...)
	var stderr bytes.Buffer
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, _ := cmd.Output()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
	_, progress := Read(stderr.Bytes())
	return string(stdout), progress
}

func TestCommandStartsOnlyOnWholeStdin(t *testing.T) {
	const stdin = "\x00\xff a\r\n\n"
	line := Wrap("echo ran; ls -A $TMPDIR\ncat", len(stdin))
	for _, shell := range []string{"sh", "bash", "bash --posix -euC", "dash", "zsh", "busybox sh"} {
		t.Run(shell, func(t *testing.T) {
			if out, p := run(t, shell, line, stdin); out != "ran\n"+stdin || !p.Done {
				t.Errorf("whole: %q, %+v", out, p)
			}
			for _, part := range []string{"", stdin[:len(stdin)-1]} {
				if out, p := run(t, shell, line, part); out != "" || p != (Progress{Begun: true}) {
					t.Errorf("with %q: %q, %+v", part, out, p)
				}
			}
		})
	}
}

func TestAnotherKindOfShellRunsNothing(t *testing.T) {
	for _, command := range []string{"echo one; echo two", "echo one\necho two"} {
		if out, p := run(t, "tcsh", Wrap(command, 1), "x"); out != "" || p.Done {
			t.Errorf("%q: %q, %+v", command, out, p)
		}
	}
}

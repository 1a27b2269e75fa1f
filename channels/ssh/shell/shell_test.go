package shell

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// What matching takes for a command's words must be what a shell passes to the program.
func TestLiteralWordsAgreeWithTheShell(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", " ", "'", `"`, `\`, "$", "*", "~", "=", "#", "!", "{", "}", "]", ",", "é", "\t", "\n", "%", "-", "^"}
	var script strings.Builder
	var want []string
	for range 4000 {
		var text string
		for range random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		if back, ok := LiteralWords(Quote([]string{"x", text})); !strings.Contains(text, "\\\n") && (!ok || back[1].Text != text) {
			t.Fatalf("%q does not survive quoting: %v", text, back)
		}
		command := `printf '%s\0' x ` + text
		words, ok := LiteralWords(command)
		if !ok || strings.HasSuffix(command, `\`) { // a last backslash would join the script's next line
			continue
		}
		script.WriteString(command + "\n")
		for _, w := range words[2:] {
			want = append(want, w.Text)
		}
	}
	shell := exec.CommandContext(t.Context(), "sh")
	shell.Dir, shell.Stdin = t.TempDir(), strings.NewReader(script.String())
	if err := os.WriteFile(filepath.Join(shell.Dir, "a file for globs"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); !slices.Equal(got, want) {
		t.Errorf("the shell saw other words:\n%s", cmp.Diff(want, got))
	}
}

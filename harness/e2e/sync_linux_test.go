package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
)

// systemCall is one call in strace's output, which may have begun and ended on different lines.
type systemCall struct {
	name, file, rest string
	began, ended     int
}

type trace []systemCall

var callLine = regexp.MustCompile(`^(\d+) +(?:<\.\.\. \w+ resumed>|(\w+)\(\w+<(.*?)>([,) ].*))`)

func parseTrace(output string) (calls trace) {
	unfinished := map[string]int{} // by thread
	for number, line := range strings.Split(output, "\n") {
		switch m := callLine.FindStringSubmatch(line); {
		case m == nil:
		case m[2] == "":
			calls[unfinished[m[1]]].ended = number
		default:
			unfinished[m[1]] = len(calls)
			calls = append(calls, systemCall{name: m[2], file: m[3], rest: m[4], began: number, ended: number})
		}
	}
	return calls
}

// first finds the first call of a kind, on a file that matches, with a text among its arguments.
func (calls trace) first(t *testing.T, kind string, file func(string) bool, text string) systemCall {
	t.Helper()
	i := slices.IndexFunc(calls, func(c systemCall) bool {
		return strings.Contains(c.name, kind) && file(c.file) && strings.Contains(c.rest, text)
	})
	if i < 0 {
		t.Fatalf("the trace has no such %s of %q", kind, text)
	}
	return calls[i]
}

func isBlock(file string) bool  { return strings.HasSuffix(file, ".blk") }
func isSocket(file string) bool { return strings.HasPrefix(file, "socket:") }
func isAny(string) bool         { return true }

// synced reports whether a sync of the file began after one line and ended before another.
func (calls trace) synced(file string, after, before int) bool {
	return slices.ContainsFunc(calls, func(c systemCall) bool {
		return strings.HasSuffix(c.name, "sync") && c.file == file && c.began > after && c.ended < before
	})
}

func TestTheSyncPrecedesTheAnswerAndTheSend(t *testing.T) {
	if said, err := exec.Command("strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		t.Skipf("strace cannot run here: %v %s", err, said)
	}
	output := filepath.Join(t.TempDir(), "trace")
	w := alone(t, setup{options: rig.Options{Wrapper: []string{
		"strace", "-D", "-f", "--seccomp-bpf", "-y", "-s", "8192", "-o", output, "-e", "trace=fsync,fdatasync,write,writev,pwrite64,unlinkat,mkdirat,openat",
	}}})
	w.reversed()
	w.approve("doc:1")
	w.settles("doc:2", lanes.Succeeded)
	w.must(w.Stop())
	text, err := os.ReadFile(output)
	w.must(err)
	calls := parseTrace(string(text))

	for kind, leaves := range map[string]string{
		"accepted":   `\"state\":\"pending\"`,
		"approved":   `\"state\":\"approved\"`,
		"dispatched": "POST /ask/doc HTTP/1.1",
		"outcome":    "Inturn-Ticket: 2",
	} {
		calls.wantDurable(t, calls.first(t, "write", isBlock, kind), calls.first(t, "write", isSocket, leaves), leaves)
	}

	// The archive is synced before the checkpoint that covers it is put in place.
	archived := calls.first(t, "write", func(file string) bool { return strings.HasSuffix(file, ".segment") }, "outcome")
	signed := slices.IndexFunc(calls, func(c systemCall) bool {
		return c.began > archived.ended && strings.Contains(c.file, "/.checkpoint")
	})
	if signed < 0 || !calls.synced(archived.file, archived.ended, calls[signed].began) {
		t.Errorf("no checkpoint was written after %s was synced", archived.file)
	}
}

// wantDurable wants a write to a stream synced before another call begins, and the folders that
// lead to its block too: a stream is found again only through them.
func (calls trace) wantDurable(t *testing.T, write, next systemCall, what string) {
	t.Helper()
	if !calls.synced(write.file, write.ended, next.began) {
		t.Errorf("%s came before %s was written and synced", what, write.file)
	}
	blocks := filepath.Dir(write.file)
	for _, made := range []systemCall{
		calls.first(t, "open", isAny, write.file+`", O_`),
		calls.first(t, "mkdir", isAny, blocks+`"`),
		calls.first(t, "mkdir", isAny, filepath.Dir(blocks)+`"`),
	} {
		if folder := filepath.Dir(strings.Split(made.rest, `"`)[1]); !calls.synced(folder, made.ended, next.began) {
			t.Errorf("%s came before %s was synced", what, folder)
		}
	}
}

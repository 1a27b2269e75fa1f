package main_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
)

// TestClientVerbs runs each script against a gateway of its own. Scripts have these commands:
//
//	as NAME              use the token of an agent or a reviewer
//	exits N ARG...       run inturn and require the exit status
//	eventually S ARG...  run inturn until its stdout holds S, for views that may trail
//	keep NAME            put the last stdout, trimmed, in a variable
//	arrivals             print what reached the targets
func TestClientVerbs(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/client/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			f, binary := startFixture(t), rigtest.Binary(t)
			testscript.Run(t, testscript.Params{
				Files: []string{script},
				Setup: func(env *testscript.Env) error {
					env.Setenv("INTURN", binary)
					env.Setenv("INTURN_URL", f.URL)
					env.Setenv("INTURN_TOKEN", f.Token(rig.AgentA))
					env.Setenv("SOCKET", f.Socket)
					return os.WriteFile(filepath.Join(env.WorkDir, "bytes"), []byte(notText), 0o600)
				},
				Cmds: scriptCommands(t, f, binary),
			})
		})
	}
}

func scriptCommands(t *testing.T, f fixture, binary string) map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		"as": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv("INTURN_TOKEN", f.Token(args[0])) },
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			status, err := 0, ts.Exec(binary, args[1:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				status, err = exit.ExitCode(), nil
			}
			ts.Check(err)
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("exit status %d, want %s", status, args[0])
			}
		},
		"eventually": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(rig.Await(t.Context(), args[0], func() (bool, error) {
				err := ts.Exec(binary, args[1:]...)
				return strings.Contains(ts.ReadFile("stdout"), args[0]), err
			}))
		},
		"keep": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
		},
		"arrivals": func(ts *testscript.TestScript, _ bool, _ []string) {
			out := ts.Stdout()
			for _, a := range f.docs.Arrivals() {
				fmt.Fprintf(out, "%s:%d %s %s %+q type=%s\n", a.Lane, a.Ticket, a.Method, a.Path, a.Body, a.Header.Get("Content-Type"))
			}
			for _, a := range f.web1.Arrivals() {
				fmt.Fprintf(out, "ssh %+q %+q\n", a.Command, a.Stdin)
			}
		},
	}
}

// Package mcptest is a local MCP server for tests, which misbehaves on request. It is the test binary
// itself, started again.
//
// Its tools are echo, which answers with its arguments as they arrived, as does any tool that a test
// adds; reply {with}, whose argument becomes the members of its answer; hold {until}; large {bytes};
// ask {method}; and pid, env, announce and die.
package mcptest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const serverFlag = "-be-an-mcp-server"

// Server is the state that all runs of one server share.
type Server struct {
	tb  testing.TB
	dir string
}

// New prepares a server, which a gateway starts.
func New(tb testing.TB) *Server {
	s := &Server{tb, tb.TempDir()}
	s.SetTools()
	return s
}

// Words is the server's command. A shell stays its parent, as npx would.
func (s *Server) Words(args ...string) []string {
	self, err := os.Executable()
	if err != nil {
		s.tb.Fatal(err)
	}
	return append([]string{"/bin/sh", "-c", `"$@"; exit`, "sh", self, serverFlag, s.dir}, args...)
}

// Command is Words as a list in YAML or JSON.
func (s *Server) Command(args ...string) string {
	var words []string
	for _, word := range s.Words(args...) {
		words = append(words, fmt.Sprintf("%q", word))
	}
	return "[" + strings.Join(words, ", ") + "]"
}

// SetTools gives the server these definitions beside its usual tools. It announces nothing.
func (s *Server) SetTools(definitions ...string) {
	for name := range strings.FieldsSeq("echo reply hold large ask pid env announce die") {
		definitions = append(definitions, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	s.write("tools", strings.Join(definitions, ","))
}

// Release ends the calls of hold with this value for until.
func (s *Server) Release(until string) { s.write("release-"+until, "") }

func (s *Server) write(name, text string) {
	path := filepath.Join(s.dir, name)
	err := os.WriteFile(path+".new", []byte(text), 0o600)
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		s.tb.Error(err)
	}
}

// Log has "TOOL REF" for each call that has arrived, and "released UNTIL" for each hold that has ended.
func (s *Server) Log() (lines []string) {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log")) // none before the first call
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// AwaitLog waits for a line of the log.
func (s *Server) AwaitLog(line string) {
	s.tb.Helper()
	Await(s.tb, line, func() bool { return slices.Contains(s.Log(), line) })
}

// Await waits for a condition that no event announces.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain for %s", what)
		}
	}
}

// Runs reports whether the process that the tool pid named is alive.
func Runs(pid string) bool {
	p := new(process.Process)
	_, _ = fmt.Sscan(pid, &p.Pid)
	status, err := p.Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

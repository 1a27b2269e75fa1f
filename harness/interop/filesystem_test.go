package interop

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

const filesConfig = `
listen: 127.0.0.1:0
nats_listen: 127.0.0.1:0
agents: {agent-a: {token: {env: A}}, agent-b: {token: {env: B}}}
reviewers: {lead: {token: {env: LEAD}}}
targets:
  files: {mcp: {command: [node, %q, %q, %q]}}
actions:
  look:  {target: files, match: ["read_*", list_directory], read: true, approval: allow}
  write: {target: files, match: [write_file, edit_file], lane: "file-{args.path}"}
  move:  {target: files, match: move_file, approval: deny}
`

// An mcpClient is a running testdata/mcp-client, which checks each result against its tool's schema.
type mcpClient struct {
	*process
	stdin io.WriteCloser
	tools []map[string]any
}

type toolResult struct {
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	Structured any  `json:"structuredContent"`
	IsError    bool `json:"isError"`
}

func startClient(t *testing.T, env []string, program ...string) *mcpClient {
	cmd := command(t, env, program[0], program[1:]...)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	return &mcpClient{process: start(t, cmd), stdin: stdin}
}

func (c *mcpClient) awaitTools() *mcpClient {
	c.tools = next[[]map[string]any](c.process)
	return c
}

// call requires the result's text to hold a phrase.
func (c *mcpClient) call(tool, arguments, phrase string) toolResult {
	c.t.Helper()
	_, err := fmt.Fprintf(c.stdin, `{"name": %q, "arguments": %s}`+"\n", tool, arguments)
	check(c.t, err)
	result := next[toolResult](c.process)
	if !strings.Contains(result.Content[0].Text, phrase) {
		c.t.Fatalf("%s %s: got %q, want %q", tool, arguments, result.Content[0].Text, phrase)
	}
	return result
}

func (c *mcpClient) await(ref, phrase string) toolResult {
	c.t.Helper()
	return c.call("wait_ticket", fmt.Sprintf(`{"ref": %q, "wait": "45s"}`, ref), phrase)
}

// pythonWithMCP is $MCP_PYTHON, or else python3.
func pythonWithMCP(t *testing.T) string {
	python := cmp.Or(os.Getenv("MCP_PYTHON"), "python3")
	if err := exec.Command(python, "-c", "import importlib.metadata as m; m.version('mcp')").Run(); err != nil {
		if os.Getenv("CI") != "true" {
			t.Skip("set MCP_PYTHON to a Python that has the package mcp")
		}
		t.Fatalf("%s lacks the package mcp: %v", python, err)
	}
	return python
}

func TestTheFilesystemServerBehindTheGateway(t *testing.T) {
	t.Run("TypeScript", func(t *testing.T) { testFilesystemServer(t, "node", "testdata/mcp-client.js") })
	t.Run("Python", func(t *testing.T) { testFilesystemServer(t, pythonWithMCP(t), "testdata/mcp-client.py") })
}

func testFilesystemServer(t *testing.T, client ...string) {
	t.Parallel()
	here, err := os.Getwd()
	check(t, err)
	server, docs, config := filepath.Join(here, "node_modules/.bin/mcp-server-filesystem"), t.TempDir(), filepath.Join(t.TempDir(), "inturn.yaml")
	check(t, os.WriteFile(config, fmt.Appendf(nil, filesConfig, filepath.Join(here, "testdata/lossy.js"), server, docs), 0o600))
	w := &world{gateway: serve(t, config, "A="+token("agent-a"), "B="+token("agent-b"), "LEAD="+token("lead"))}
	w.reviewer = token("lead")
	file := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(docs, name)) // a missing file has no text
		return string(text)
	}

	direct := startClient(t, w.env("nobody"), slices.Concat(client, []string{server, docs})...)
	a := startClient(t, w.env("agent-a"), slices.Concat(client, []string{binary(t), "mcp", "--target", "files"})...)
	b := startClient(t, w.env("agent-b"), slices.Concat(client, []string{w.URL + "/mcp/files"})...)
	own := slices.DeleteFunc(direct.awaitTools().tools, func(tool map[string]any) bool { return tool["name"] == "move_file" })
	for _, c := range []*mcpClient{a.awaitTools(), b.awaitTools()} {
		equal(t, "the tools, less the denied one and before the gateway's two", c.tools[:len(c.tools)-2], own)
	}

	// The race: two spellings of one file, approved in the wrong order.
	a.call("write_file", `{"path": "sub/../plan.txt", "content": "A"}`, "file-plan-txt:1 pending")
	edit, err := json.Marshal(map[string]any{"path": filepath.Join(docs, "plan.txt"), "edits": []map[string]string{{"oldText": "A", "newText": "A, then B"}}})
	check(t, err)
	b.call("edit_file", string(edit), "file-plan-txt:2 pending")
	equal(t, "the second, approved first", w.approve("file-plan-txt:2"), ticket{"file-plan-txt:2", "approved", 1})
	equal(t, "the file before the first is decided", file("plan.txt"), "")
	w.approve("file-plan-txt:1")
	a.await("file-plan-txt:1", "Successfully wrote")
	b.await("file-plan-txt:2", "+A, then B")
	for _, arguments := range []string{`{"path": "plan.txt"}`, `{"path": "missing.txt"}`, `{"path": 7}`} {
		want := direct.call("read_text_file", arguments, "")
		equal(t, "a read on stdio", a.call("read_text_file", arguments, ""), want)
		equal(t, "a read over HTTP", b.call("read_text_file", arguments, ""), want)
	}

	// A rejection.
	a.call("write_file", `{"path": "plan.txt", "content": "C"}`, "file-plan-txt:3 pending")
	w.reject("file-plan-txt:3", "not today")
	equal(t, "a rejection is an error", a.await("file-plan-txt:3", "not today").IsError, true)
	equal(t, "the file", file("plan.txt"), "A, then B")

	// A lost answer holds the lane, and the server is started again.
	a.call("write_file", `{"path": "lost.txt", "content": "first"}`, "file-lost-txt:1 pending")
	b.call("write_file", `{"path": "LOST.txt", "content": "second"}`, "file-lost-txt:2 pending")
	w.approve("file-lost-txt:1")
	a.await("file-lost-txt:1", "file-lost-txt:1 unknown")
	equal(t, "its successor", w.approve("file-lost-txt:2"), ticket{"file-lost-txt:2", "approved", 1})
	equal(t, "the file", file("lost.txt"), "first")
	call[ticket](w.gateway, w.reviewer, http.MethodPost, w.URL+"/v1/tickets/file-lost-txt:1/resolve", `{"as": "applied", "reason": "it is there"}`)
	b.await("file-lost-txt:2", "Successfully wrote")
	equal(t, "the journal", w.journal("file-lost-txt"), []string{
		"accepted 1", "accepted 2", "approved 1", "dispatched 1", "outcome 1", "approved 2", "resolved 1", "dispatched 2", "outcome 2",
	})
	for _, c := range []*mcpClient{direct, a, b} {
		check(t, c.stdin.Close())
		c.finish()
	}
}

package setup

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"

	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/mcptest"
	recording "github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	os.Exit(m.Run())
}

func fileText(path string) string { return string(channeltest.Must(os.ReadFile(path))) }

func holds(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q:\n%s", what, phrase, text)
		}
	}
}

func TestAClientsServersAndSecretsMoveBehindTheGateway(t *testing.T) {
	local, remote := mcptest.New(t), channeltest.Must(recording.StartMCP("comment"))
	defer remote.Close()
	const needsID = `"annotations":{"readOnlyHint":true},"inputSchema":{"required":["id"]}}`
	local.SetTools(`{"name":"fetch",`+needsID, `{"name":"peek","annotations":{"readOnlyHint":true}}`, `{"name":"show",`+needsID)
	words := local.Words("--api-key", "secret-1", "postgres://app:secret-2@db/shop", "--token=secret-3", "${env:FROM_SHELL}")
	original := fmt.Sprintf(`{
  "theme": "dark", // a comment
  "mcpServers": {
    "My Notes": {
      "command": %q,
      "args": %s,
      "env": {"API_KEY": "secret-4", "DSN": "a-secret-5-by-its-looks", "LEVEL": "debug", "PORT": 8080},
      "timeout": 5
    },
    "tracker": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer secret-6", "X-Team": "blue"}},
    "broken": {"command": "no-such-program"},
    "old": {"type": "sse", "url": "http://127.0.0.1:1/sse"},
  }
}`, words[0], channeltest.Must(json.Marshal(words[1:])), remote.URL)

	for name, saved := range map[string]string{
		"plain":        original,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(original, "\n", "\r\n"),
		"UTF-16":       channeltest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(original)),
	} {
		t.Run(name, func(t *testing.T) {
			o := withDefaults(t, Options{Services: []string{"mcp"}, Program: "/bin/inturn"})
			t.Setenv("FROM_SHELL", "from-the-shell")
			channeltest.Check(os.WriteFile(".mcp.json", []byte(saved), 0o644))
			r := channeltest.Must(Write(o))
			channeltest.WantEqual(t, "targets", r.Targets, []string{"my-notes", "tracker", "broken"})
			holds(t, "what is left to do", strings.Join(r.ToDo, "\n"), `"old" stays outside`, "broken has no actions")
			channeltest.WantEqual(t, "the first call, which gives no argument", r.firstCall, "tool my-notes peek")
			channeltest.WantEqual(t, "the copy", fileText(r.ClientBackup), saved)

			settings, text := fileText(".mcp.json"), fileText(r.Config)
			holds(t, "the client's file", settings, "// a comment", `"timeout": 5`, `["mcp","--target","my-notes"]`, `"type": "stdio"`, r.Agent.Token, "/sse")
			holds(t, "the configuration", text, `LEVEL: "debug"`, `PORT: "8080"`, "{env: FROM_SHELL}", "postgres://app:${ARGUMENT_4}@db/shop", `X-Team: "blue"`)
			for n := 1; n <= 6; n++ {
				if secret := fmt.Sprint("secret-", n); strings.Contains(settings+text, secret) {
					t.Errorf("%s has not moved", secret)
				}
			}
			channeltest.WantEqual(t, "a secret's file", fileText("etc/secrets/tracker.token"), "secret-6\n")
			channeltest.WantEqual(t, "its mode", channeltest.Must(os.Stat("etc/secrets/tracker.token")).Mode(), 0o600)

			cfg := channeltest.Must(config.Load(r.Config))
			for tool, want := range map[string]string{"peek": "my-notes-read ask", "echo": "my-notes-write ask"} {
				p := channeltest.Must(cfg.Route(&api.Request{Target: "my-notes", Tool: tool})).Policy
				channeltest.WantEqual(t, tool, fmt.Sprint(p.Action, " ", p.Approval), want)
			}
			o.Path = "second.yaml"
			channeltest.Check(os.WriteFile(".mcp.json", []byte(settings), 0o600))
			_, err := Write(o)
			holds(t, "a second run", fmt.Sprint(err), "it is inturn already")
		})
	}
}

func TestABadClientFileChangesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "name the file with --from",
		`{"mcpServers": {"a": secret-1}}`: "is not JSON (line 1, column 22)",
		`{"theme": "dark"}`:               "lists no server",
		`{"servers": {"a": {"args": "secret-1"}}}`:                               "cannot be read",
		`{"servers": {"a": {"url": "ftp://a", "headers": {"Key": "secret-1"}}}}`: "not a web address",
		`{"servers": {"a": {"url": "https://a.example/?api_key=secret-1"}}}`:     "its url holds a secret",
	} {
		o := withDefaults(t, Options{Services: []string{"mcp"}})
		if o.Path = "inturn.yaml"; text != "" {
			channeltest.Check(os.WriteFile("mcp.json", []byte(text), 0o600))
		}
		_, err := Write(o)
		holds(t, "the error", fmt.Sprint(err), want)
		if files := channeltest.Must(os.ReadDir(".")); len(files) > 1 || text != "" && fileText("mcp.json") != text || strings.Contains(fmt.Sprint(err), "secret-1") {
			t.Errorf("%s: left %v, and said %v", text, files, err)
		}
	}
}

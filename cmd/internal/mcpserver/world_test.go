package mcpserver_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/harness/mcptest"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/pgtest"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	defer pgtest.Stop()
	m.Run()
}

const config = `
targets:
  docs: {url: %q}
  web1:
    ssh: deploy@%s
    ssh_config: none
    known_hosts: ./known_hosts
    credential: {ssh_key: {file: ./id_ed25519}}
actions:
  write: {target: docs, match: POST /write, lane: prod, ticket_field: ticket}
  note: {target: docs, match: "PUT /notes/{id}", lane: "note-{id}", approval: allow}
  wipe: {target: docs, match: DELETE /all, approval: deny}
  restart: {target: web1, match: "systemctl restart {unit}", approval: allow}
`

// world is a running gateway, its targets, and one way to reach it over MCP.
type world struct {
	*rig.Gateway
	t      *testing.T
	docs   *target.HTTP
	web1   *target.SSH
	stdio  bool
	target string // that is stood in for, if any
}

func onBothTransports(t *testing.T, test func(*testing.T, world)) {
	t.Parallel()
	for name, stdio := range map[string]bool{"stdio": true, "http": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, stdio))
		})
	}
}

func start(t *testing.T, stdio bool) world {
	t.Helper()
	docs := must(target.StartHTTP())
	t.Cleanup(docs.Close)
	web1 := must(target.StartSSH())
	t.Cleanup(web1.Close)
	return world{t: t, docs: docs, web1: web1, stdio: stdio, Gateway: rigtest.Start(t, rig.Options{
		Config: fmt.Sprintf(config, docs.URL, web1.Addr),
		Files:  map[string][]byte{"id_ed25519": web1.ClientKey, "known_hosts": []byte(web1.KnownHosts)},
	})}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (w world) dial(token string, options *mcp.ClientSessionOptions) (*mcp.ClientSession, error) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: w.URL + path.Join("/mcp", w.target), HTTPClient: &http.Client{Transport: bearer(token)}}
	if w.stdio {
		cmd := w.Command(w.t.Context(), rig.AgentA, "mcp")
		if w.target != "" {
			cmd.Args = append(cmd.Args, "--target", w.target)
		}
		cmd.Env = append(cmd.Env, "INTURN_TOKEN="+token, "INTURN_URL=unix://"+w.Socket) // it outlasts a restart
		transport = &mcp.CommandTransport{Command: cmd}
	}
	return mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(w.t.Context(), transport, options)
}

// model is an MCP client with an agent's token.
type model struct {
	*mcp.ClientSession
	t *testing.T
}

func (w world) connect(token string) model {
	w.t.Helper()
	session, err := w.dial(token, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { session.Close() })
	return model{session, w.t}
}

// reply is a tool's result.
type reply struct {
	api.Ticket
	value   any // the structured content, as the client decoded it
	text    string
	isError bool
}

// call calls a tool and requires its text to hold each of the phrases.
func (m model) call(tool, arguments string, phrases ...string) reply {
	m.t.Helper()
	result, err := m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(arguments)})
	if err != nil {
		m.t.Errorf("%s %s: %v", tool, arguments, err)
		return reply{}
	}
	got := reply{value: result.StructuredContent, text: result.Content[0].(*mcp.TextContent).Text, isError: result.IsError}
	if err := json.Unmarshal(must(json.Marshal(result.StructuredContent)), &got.Ticket); err != nil {
		m.t.Error(err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got.text, phrase) {
			m.t.Errorf("%s %s: the text lacks %q:\n%s", tool, arguments, phrase, got.text)
		}
	}
	return got
}

func (r reply) is(t *testing.T, ref string, state api.State, isError bool) {
	t.Helper()
	if r.Ref != ref || r.State != state || r.isError != isError {
		t.Errorf("got %q %q with isError %t, want %q %q with %t:\n%s", r.Ref, r.State, r.isError, ref, state, isError, r.text)
	}
}

func (m model) tools() map[string]*mcp.Tool {
	tools := map[string]*mcp.Tool{}
	for _, tool := range must(m.ListTools(m.t.Context(), nil)).Tools {
		tools[tool.Name] = tool
	}
	return tools
}

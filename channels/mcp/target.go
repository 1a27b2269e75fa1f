package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/ssh/shell"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// targetKeys are the keys of an MCP target in inturn.yaml.
type targetKeys struct {
	MCP serverKeys `json:"mcp,omitzero" jsonschema:"An MCP server: a command to start, or a url."`
	http.EndpointKeys
}

type serverKeys struct {
	Command yamlfile.List             `json:"command,omitzero" jsonschema:"The program of a local server, and its arguments. ${NAME} stands for an entry of env."`
	Env     map[string]secret.Setting `json:"env,omitzero" jsonschema:"The local server's environment. Of the gateway's it gets only PATH."`
	Dir     string                    `json:"dir,omitzero" jsonschema:"Where the local server runs. Default: this file's folder."`
	URL     string                    `json:"url,omitzero" jsonschema:"The endpoint of a remote server."`
	Headers map[string]secret.Setting `json:"headers,omitzero" jsonschema:"Headers for each request to the remote server."`
	Roots   yamlfile.List             `json:"roots,omitzero" jsonschema:"The folders from which the server reads a relative path. Default: those in command."`
}

// Target is an MCP server, with the patterns of its actions.
type Target struct {
	program  *program                  // nil for a remote server
	endpoint *http.Target              // nil for a local one
	headers  map[string]secret.Setting // for the endpoint

	name        string
	destination string
	paths       paths
	table       pattern.Table[*route]
	readsAsk    bool // one of its read actions is not allowed outright
}

// ReadTarget implements [channels.Channel].
func (Channel) ReadTarget(name string, at *yamlfile.Rest, policy *events.Policy) channels.Target {
	var keys targetKeys
	if !at.Decode(&keys) {
		return nil
	}
	policy.Timeout = events.Duration(time.Minute)
	t, before := &Target{name: name}, at.Faults()
	switch server := &keys.MCP; {
	case (len(server.Command) > 0) == (server.URL != ""):
		at.In("mcp").Errorf("give either command, for a local server, or url, for a remote one")
	case server.URL == "":
		t.readLocal(at.Pos, server)
	default:
		t.readRemote(at.Pos, &keys)
	}
	if at.Faults() > before {
		return nil
	}
	return t
}

func (t *Target) readLocal(target yamlfile.Pos, keys *serverKeys) {
	at := target.In("mcp")
	target.Refuse("is for a server with a url", "credential", "ca", "allow_cleartext")
	at.Refuse("is for a server with a url", "headers")
	for name := range keys.Env {
		if strings.ContainsAny(name, "=\x00") {
			at.In("env").Errorf("%q cannot name a variable; write each as NAME: VALUE", name)
		}
	}
	t.program = &program{name: keys.Command[0], args: keys.Command[1:], env: keys.Env, dir: at.Path(cmp.Or(keys.Dir, "."))}
	if strings.Contains(t.program.name, "/") {
		t.program.name = at.Path(t.program.name)
	}
	if strings.Contains(keys.Command[0], " ") && len(keys.Command) == 1 && !yamlfile.IsFile(t.program.name) {
		at.In("command").Errorf("no shell splits this into words; write it as a list, as in [PROGRAM, ARGUMENT]")
	}
	t.destination = "stdio:" + shell.Quote(keys.Command)
	if keys.Dir != "" {
		t.destination += " in " + keys.Dir
	}
	t.paths = localPaths(t.program, keys.Roots)
}

func (t *Target) readRemote(target yamlfile.Pos, keys *targetKeys) {
	at := target.In("mcp")
	at.Refuse("is for a server with a command", "env", "dir")
	u := at.In("url").WebURL(keys.MCP.URL)
	if u == nil {
		return
	}
	t.endpoint = keys.Read(target, at.In("url"), u)
	t.headers, t.destination, t.paths = keys.MCP.Headers, keys.MCP.URL, paths{roots: remoteRoots(keys.MCP.Roots)}
	for name, value := range t.headers {
		if !httpguts.ValidHeaderFieldName(name) {
			at.In("headers").Errorf("%q cannot name a header; write each as Name: VALUE", name)
		}
		if value.Source != nil && !keys.AllowCleartext {
			at.In("url").Confidential(u)
		}
	}
}

// Channel implements [channels.Target].
func (*Target) Channel() channels.Channel { return Channel{} }

// Destination is a remote server's URL, or "stdio:" and the command of a local one.
func (t *Target) Destination() string { return t.destination }

// SenderKey implements [channels.Persistent], so that a reload restarts a server only if its settings change.
func (t *Target) SenderKey() string {
	if t.program != nil {
		return fmt.Sprintf("%q", *t.program)
	}
	return fmt.Sprintf("%q %q %q", t.destination, t.headers, t.endpoint.EndpointKey())
}

// PublicValues implements [channels.PublicValues].
func (t *Target) PublicValues() []secret.Source {
	if t.endpoint == nil {
		return nil
	}
	return t.endpoint.PublicValues()
}

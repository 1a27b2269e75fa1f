package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// clientFiles are where MCP clients keep a project's servers.
var clientFiles = []string{".mcp.json", "mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", "claude_desktop_config.json"}

// clientSettings is an MCP client's file: JSON, perhaps with comments.
type clientSettings struct {
	path     string
	original []byte
	document hujson.Value
	entries  []clientEntry
}

// clientEntry is one server in it, with the keys that the common clients have.
type clientEntry struct {
	Type      string            `json:"type"`
	Command   string            `json:"command"`
	Args      []string          `json:"args"`
	Env       map[string]scalar `json:"env"`
	EnvFile   string            `json:"envFile"`
	Cwd       string            `json:"cwd"`
	URL       string            `json:"url"`
	ServerURL string            `json:"serverUrl"`
	HTTPURL   string            `json:"httpUrl"`
	Headers   map[string]scalar `json:"headers"`
	Disabled  bool              `json:"disabled"`

	name  string
	value *hujson.Value // in the document
}

// scalar is a string, or a number or the like as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if *s = scalar(data); data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	return nil
}

func (e *clientEntry) url() string { return cmp.Or(e.URL, e.ServerURL, e.HTTPURL) }

func findClientFile(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	found := slices.DeleteFunc(slices.Clone(clientFiles), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	switch len(found) {
	case 0:
		return "", errors.New("this folder has no settings of an MCP client, such as .mcp.json; name the file with --from")
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("this folder has %s; choose one with --from", strings.Join(found, " and "))
	}
}

func readClientSettings(path string) (_ *clientSettings, err error) {
	c := &clientSettings{path: path}
	if c.original, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), bytes.Clone(c.original))
	if err == nil {
		c.document, err = hujson.Parse(append(bytes.TrimRight(text, "\n"), '\n')) // a last comment needs its line break
	}
	if err != nil { // The parser's own message could quote a secret.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("%s is not JSON (%s); correct it, or name a client's JSON settings with --from", path, place)
	}
	var servers *hujson.Object
	if found := cmp.Or(c.document.Find("/mcpServers"), c.document.Find("/servers"), c.document.Find("/mcp/servers")); found != nil {
		servers, _ = found.Value.(*hujson.Object)
	}
	if servers == nil || len(servers.Members) == 0 {
		return nil, fmt.Errorf("%s lists no server under mcpServers or servers; name the file that does with --from", path)
	}
	for i := range servers.Members {
		member := &servers.Members[i]
		e, plain := clientEntry{name: member.Name.Value.(hujson.Literal).String(), value: &member.Value}, member.Value.Clone()
		plain.Standardize()
		if json.Unmarshal(plain.Pack(), &e) != nil {
			return nil, fmt.Errorf("the server %q in %s cannot be read; give it a command with a list of args, or a url, and no key twice", e.name, path)
		}
		c.entries = append(c.entries, e)
	}
	return c, nil
}

// replace makes an entry start inturn, and keeps the keys that are the client's own business.
func (e *clientEntry) replace(with mcpServer) error {
	data, err := json.Marshal(with, json.Deterministic(true))
	if err != nil {
		return err
	}
	if e.Type != "" {
		data = append([]byte(`{"type":"stdio",`), data[1:]...)
	}
	added, err := hujson.Parse(data)
	if err != nil {
		return err
	}
	object, members := e.value.Value.(*hujson.Object), added.Value.(*hujson.Object).Members
	indent := object.Members[0].Name.BeforeExtra
	indent = indent[max(bytes.LastIndexByte(indent, '\n'), 0):]
	if bytes.Contains(indent, []byte("/")) { // a comment
		indent = nil
	}
	for i := range members {
		members[i].Name.BeforeExtra, members[i].Value.BeforeExtra = indent, hujson.Extra(" ")
	}
	moved := []string{"type", "command", "args", "env", "cwd", "url", "serverUrl", "httpUrl", "headers"}
	object.Members = slices.Concat(members, slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool {
		return slices.Contains(moved, m.Name.Value.(hujson.Literal).String())
	}))
	object.Members[len(object.Members)-1].Value.AfterExtra = nil // which would stand for a last comma
	return nil
}

// save writes through a symbolic link. The file holds the agent's token, so only its owner may read it.
func (c *clientSettings) save() error {
	path, err := filepath.EvalSymlinks(c.path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, c.document.Pack(), 0o600, renameio.IgnoreUmask(), renameio.WithStaticPermissions(0o600))
}

// Package rig runs a real `inturn serve` from outside: in a folder of its own, on free loopback
// ports, with tokens made for the occasion. The drill, the demo and the tests are built on it.
package rig

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/renameio/v2"

	"github.com/inturn-gateway/inturn/lanes/client"
)

// The names that have a token unless Options says otherwise.
const (
	AgentA   = "agent-a"
	AgentB   = "agent-b"
	Reviewer = "reviewer"
)

// Options describes a gateway.
type Options struct {
	Binary string // the path of inturn
	Dir    string // an existing folder for the configuration, the key and the data

	// Config is YAML for targets, actions and the like. The rig adds listen, nats_listen, data,
	// agents and reviewers.
	Config    string
	Agents    []string          // default: AgentA and AgentB
	Reviewers []string          // each with every role; default: Reviewer
	Files     map[string][]byte // written to Dir, for Config to name
	Env       []string          // NAME=VALUE, added to the environment of serve
	Wrapper   []string          // a command that runs serve in its own process, such as strace -D
}

// Gateway is a folder and the serve process that currently runs in it. Start, Stop, Kill and
// Restart must not run at the same time as its other methods.
type Gateway struct {
	Addresses // these change with every start

	options Options
	tokens  map[string]string
	clients map[string]*client.Client
	serve   *Process
	spawned atomic.Uint64
}

// Addresses is where a running gateway listens.
type Addresses struct {
	URL    string `json:"url"`
	NATS   string `json:"nats"`
	Socket string `json:"socket"`
}

// New writes a gateway's files. It starts nothing.
func New(options Options) (*Gateway, error) {
	if options.Agents == nil {
		options.Agents = []string{AgentA, AgentB}
	}
	if options.Reviewers == nil {
		options.Reviewers = []string{Reviewer}
	}
	g := &Gateway{options: options, tokens: map[string]string{}}
	for _, name := range slices.Concat(options.Agents, options.Reviewers) {
		g.tokens[name] = rand.Text() + rand.Text()
	}
	for _, name := range slices.Sorted(maps.Keys(options.Files)) {
		if err := os.WriteFile(g.Path(name), options.Files[name], 0o600); err != nil {
			return nil, err
		}
	}
	return g, g.WriteConfig(options.Config)
}

// Token returns the token of an agent or a reviewer named in Options.
func (g *Gateway) Token(name string) string { return g.tokens[name] }

// Path returns the path of a file in the gateway's folder.
func (g *Gateway) Path(name string) string { return filepath.Join(g.options.Dir, name) }

// ConfigPath returns the path of the configuration file.
func (g *Gateway) ConfigPath() string { return g.Path("inturn.yaml") }

// DataDir returns the path of the data folder.
func (g *Gateway) DataDir() string { return g.Path("data") }

// WriteConfig replaces Options.Config on disk, for the next start or reload.
func (g *Gateway) WriteConfig(config string) error {
	var file strings.Builder
	file.WriteString("listen: 127.0.0.1:0\nnats_listen: 127.0.0.1:0\ndata: ./data\n")
	g.writeTokens(&file, "agents", g.options.Agents, "")
	g.writeTokens(&file, "reviewers", g.options.Reviewers, g.roles())
	file.WriteString(config)
	return renameio.WriteFile(g.ConfigPath(), []byte(file.String()), 0o600)
}

// roles gives every reviewer every role. An only reviewer has them anyway.
func (g *Gateway) roles() string {
	if len(g.options.Reviewers) == 1 {
		return ""
	}
	return ", roles: [review, admin, audit]"
}

func (g *Gateway) writeTokens(file *strings.Builder, section string, names []string, more string) {
	fmt.Fprintf(file, "%s:\n", section)
	for _, name := range names {
		fmt.Fprintf(file, "  %q: {token: {sha256: \"%x\"}%s}\n", name, sha256.Sum256([]byte(g.tokens[name])), more)
	}
}

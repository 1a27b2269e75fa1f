package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// listWithin is how long a server has to start and list its tools.
const listWithin = time.Minute

// mcpMove takes the servers of an MCP client's settings behind the gateway.
type mcpMove struct {
	client  *clientSettings
	servers []*mcpTarget
	toDo    []string
	folder  string   // of the secrets
	written []string // files in it
}

// planMCPMove reads the client's settings and adds their servers to the targets. It writes nothing.
func (o *Options) planMCPMove(targets []target) (*mcpMove, []target, error) {
	path, err := findClientFile(o.From)
	if err != nil {
		return nil, nil, err
	}
	workspace, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	m := &mcpMove{folder: filepath.Join(filepath.Dir(o.Path), secretsFolder)}
	if m.client, err = readClientSettings(path); err != nil {
		return nil, nil, err
	}
	for i := range m.client.entries {
		e := &m.client.entries[i]
		name := targetName(e.name, func(name string) bool {
			return slices.ContainsFunc(targets, func(t target) bool { return t.Name == name })
		})
		server, err := newMCPTarget(name, e, workspace)
		if err != nil {
			m.toDo = append(m.toDo, fmt.Sprintf("the server %q stays outside the gateway, because %v", e.name, err))
			continue
		}
		if server.Dir == workspace && filepath.Dir(o.Path) == "." {
			server.Dir = ""
		}
		m.servers, targets = append(m.servers, server), append(targets, target{Service: "mcp", Name: name, MCP: server})
	}
	if m.servers == nil {
		return nil, nil, fmt.Errorf("nothing was written: %s", strings.Join(m.toDo, "; "))
	}
	return m, targets, nil
}

// backup is where the client's settings are kept as they were.
func (m *mcpMove) backup() string { return filepath.Join(m.folder, "client-settings.json") }

// write writes the secrets and then the configuration, or neither.
func (m *mcpMove) write(file contents, path string) (cfg *config.Config, err error) {
	if exists(path) { // which create reports, before any server is started
		return file.write(path)
	}
	if err = m.writeSecrets(); err == nil {
		_, cfg, err = file.load(path)
	}
	if err == nil {
		err = m.listTools(cfg)
	}
	if err == nil {
		cfg, err = file.write(path)
	}
	if err != nil {
		m.undo()
	}
	return cfg, err
}

func (m *mcpMove) writeSecrets() error {
	files := map[string]string{m.backup(): string(m.client.original)}
	for _, server := range m.servers {
		for name, secret := range server.secrets {
			files[filepath.Join(m.folder, name)] = secret + "\n"
		}
	}
	if ignore := filepath.Join(m.folder, ".gitignore"); !exists(m.folder) {
		files[ignore] = "*\n"
	}
	for path, text := range files {
		if err := create(path, text); err != nil {
			return err
		}
		m.written = append(m.written, path)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// undo removes what writeSecrets wrote, and the folder if that leaves it empty.
func (m *mcpMove) undo() {
	for _, path := range append(m.written, m.folder) {
		_ = os.Remove(path) // the client's settings still have each secret
	}
}

// listTools starts each server, to learn the tools for which actions are proposed.
func (m *mcpMove) listTools(cfg *config.Config) error {
	set, err := channels.New(cfg.Channels(), nil)
	if err != nil {
		return err
	}
	defer set.Close()
	ctx, cancel := context.WithTimeout(context.Background(), listWithin)
	defer cancel()
	faults := make([]error, len(m.servers))
	var listing sync.WaitGroup
	for i, server := range m.servers {
		listing.Go(func() { faults[i] = server.listTools(ctx, set.ToolLister(server.name)) })
	}
	listing.Wait()
	for i, fault := range faults {
		if fault != nil {
			m.toDo = append(m.toDo, fmt.Sprintf("the target %s has no actions, so each of its calls asks: %v", m.servers[i].name, fault))
		}
	}
	return nil
}

func (t *mcpTarget) listTools(ctx context.Context, lister channels.ToolLister) error {
	tools, err := lister.ListTools(ctx)
	if err != nil {
		return err
	}
	for _, tool := range tools.List {
		var claims struct {
			Annotations struct {
				ReadOnly bool `json:"readOnlyHint"`
			} `json:"annotations"`
			Input struct {
				Required []string `json:"required"`
			} `json:"inputSchema"`
		}
		switch {
		case !plainYAML.MatchString(tool.Name) || strings.Contains(tool.Name, "/"): // It stays unmatched.
		case json.Unmarshal(tool.Definition, &claims) == nil && claims.Annotations.ReadOnly:
			if t.Reads = append(t.Reads, tool.Name); len(claims.Input.Required) == 0 {
				t.firstTool = tool.Name
			}
		default:
			t.Writes = append(t.Writes, tool.Name)
		}
	}
	return nil
}

// finish points the client's entries at the gateway, whose configuration has been written.
func (m *mcpMove) finish(r *Result, program string) {
	var err error
	for _, server := range m.servers {
		entry := r.MCP(program).Servers["inturn"]
		entry.Args = append(entry.Args, "--target", server.name)
		err = errors.Join(err, server.entry.replace(entry))
	}
	if err == nil {
		err = m.client.save()
	}
	if r.ToDo = append(r.ToDo, m.toDo...); err != nil {
		r.ToDo = append(r.ToDo, fmt.Sprintf("%s could not be changed (%v); make each of its servers run inturn mcp --target NAME", m.client.path, err))
	} else {
		r.Client, r.ClientBackup = m.client.path, m.backup()
	}
}

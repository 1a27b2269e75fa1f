// Package setup writes a first configuration, with ready actions for well-known services.
package setup

import (
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/inturn-gateway/inturn/channels/ssh/shell"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// Options says what the configuration holds. Paths start at the working directory.
type Options struct {
	Path               string
	Listen, NATSListen string
	Agent, Reviewer    string   // their names
	Services           []string // ready configurations to include

	// These describe the one HTTP target: that of a service, or else an API of the user's.
	Name, URL, TokenEnv, TokenFile, CA string
	// From is the file of the MCP client whose servers are moved, and Program is what it then starts.
	From, Program string
	// Kubeconfig is the file whose current context is the Kubernetes target.
	Kubeconfig string
	// These describe the SSH target.
	SSHName, SSH, SSHKey, KnownHosts string
}

// Identity is a name with its new token, which is kept nowhere.
type Identity struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

// Hash is what the configuration keeps of the token.
func (i Identity) Hash() string { return events.HashToken(i.Token) }

// Result is what Write made.
type Result struct {
	Config   string   `json:"config"`
	URL      string   `json:"url"`
	Agent    Identity `json:"agent"`
	Reviewer Identity `json:"reviewer"`
	Targets  []string `json:"targets"`
	// Client is the MCP client's file, if it was changed, and ClientBackup a copy of it as it was.
	Client       string `json:"client,omitzero"`
	ClientBackup string `json:"client_backup,omitzero"`
	// CA is the gateway's new certificate, if it has one, and Kubeconfig the file with which the agent runs kubectl.
	CA         string `json:"ca,omitzero"`
	Kubeconfig string `json:"kubeconfig,omitzero"`
	// ToDo lists what must be put right before the gateway can start and reach its targets.
	ToDo []string `json:"to_do"`

	firstCall string // arguments of a command that makes a card
}

// Write makes the tokens and the file. It never replaces a configuration, and writes none that would not load.
func Write(o Options) (*Result, error) {
	targets, err := o.targets()
	if err != nil {
		return nil, err
	}
	var move *mcpMove
	if slices.Contains(o.Services, "mcp") {
		if move, targets, err = o.planMCPMove(targets); err != nil {
			return nil, err
		}
	} else if o.From != "" {
		return nil, errors.New("--from names the settings of an MCP client; add --for mcp")
	}
	r := &Result{
		URL:       "http://" + o.Listen,
		Agent:     Identity{o.Agent, newToken(events.Agent)},
		Reviewer:  Identity{o.Reviewer, newToken(events.Reviewer)},
		firstCall: "http TARGET GET /",
	}
	file := contents{Listen: o.Listen, NATSListen: o.NATSListen, Agent: r.Agent, Reviewer: r.Reviewer, Targets: targets}
	if o.Kubeconfig != "" {
		if err := o.planKubernetes(&file, r); err != nil {
			return nil, err
		}
	}
	var cfg *config.Config
	if move == nil {
		cfg, err = file.write(o.Path)
	} else {
		cfg, err = move.write(file, o.Path)
	}
	if err != nil {
		return nil, err
	}
	r.Config = cfg.Path
	r.describe(o.Path, targets, cfg.Unmet)
	if move != nil {
		move.finish(r, o.Program)
	}
	return r, nil
}

// load returns the text of a configuration, and what a gateway would make of it.
func (c contents) load(path string) (string, *config.Config, error) {
	text, err := render("inturn.tmpl", c)
	if err != nil {
		return "", nil, err
	}
	cfg, err := config.Parse(path, []byte(text))
	if fault, ok := errors.AsType[*config.Error](err); ok {
		err = fmt.Errorf("nothing was written: %s", strings.TrimPrefix(fault.Key+": "+fault.Message, ": "))
	}
	return text, cfg, err
}

func (c contents) write(path string) (cfg *config.Config, err error) {
	err = c.files.createWith(filepath.Dir(path), func() (err error) {
		var text string
		if text, cfg, err = c.load(path); err != nil {
			return err
		}
		return create(cfg.Path, text)
	})
	return cfg, err
}

func (r *Result) describe(path string, targets []target, unmet []*config.Error) {
	if len(targets) == 0 {
		r.ToDo = append(r.ToDo, path+" has no target; add one under targets")
	} else {
		r.firstCall = targets[0].firstCall()
	}
	for _, t := range targets {
		r.Targets = append(r.Targets, t.Name)
		if t.guessed {
			r.ToDo = append(r.ToDo, fmt.Sprintf("the target %s has the made-up address %s; put the real one in %s", t.Name, t.URL+t.SSH, path))
		}
	}
	for _, fault := range unmet {
		r.ToDo = append(r.ToDo, fault.Error())
	}
}

func newToken(role events.Role) string { return "inturn_" + string(role) + "_" + rand.Text() }

func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists and was left as it is; edit it, or name a new file with --config", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// contents is what inturn.tmpl is filled with.
type contents struct {
	Listen, NATSListen string
	Agent, Reviewer    Identity
	Targets            []target
	TLS                bool

	files newFiles
}

//go:embed templates
var templates embed.FS

func render(name string, data any) (string, error) {
	t, err := template.New("").Funcs(template.FuncMap{
		"yaml":  yamlText,
		"words": strings.Fields,
		"quote": func(word string) string { return shell.Quote([]string{word}) },
		"part":  func(service, part, target string) (string, error) { return render(service+" "+part, target) },
	}).ParseFS(templates, "templates/*.tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

var plainYAML = regexp.MustCompile(`^[\w./][\w./@:-]*\w$`)

// yamlText quotes text unless it is plainly safe. YAML's double quotes take Go's escapes.
func yamlText(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

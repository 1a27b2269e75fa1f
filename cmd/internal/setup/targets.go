package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// target is one entry under targets. Service names the templates of its settings and actions.
type target struct {
	Service, Name                string
	URL, TokenEnv, TokenFile, CA string
	SSH, SSHKey, KnownHosts      string
	Proxy, ClientCert, ClientKey string
	MCP                          *mcpTarget

	guessed bool   // the address is only a place to put one
	asks    string // the arguments of a harmless command that needs approval, with %s for the target
}

//nolint:gosec // these name variables, and hold no secret
var services = map[string]target{
	"github":     {URL: "https://api.github.com", TokenEnv: "GITHUB_TOKEN", asks: "http %s GET /user --read"},
	"stripe":     {URL: "https://api.stripe.com", TokenEnv: "STRIPE_API_KEY", asks: "http %s GET /v1/balance --read"},
	"kubernetes": {URL: "https://kubernetes.example:6443", TokenEnv: "KUBERNETES_TOKEN", guessed: true, asks: "http %s GET /version --read"},
	"postgres":   {Name: "db", URL: "postgres://app@db.example/shop", TokenEnv: "DB_PASSWORD", guessed: true, asks: "sql %s --max-rows 0 'select 1'"},
	"git":        {URL: "https://github.com", TokenEnv: "GIT_TOKEN", asks: "http %s GET / --read"},
	"s3":         {URL: "https://s3.us-east-1.amazonaws.com", TokenEnv: "AWS_SECRET_ACCESS_KEY", asks: "http %s GET / --read"},
	"ssh":        {SSH: "deploy@host.example", asks: "ssh %s -- hostname"},
}

// Services lists the ready configurations.
func Services() []string { return slices.Sorted(maps.Keys(services)) }

// Choices lists what Options.Services may hold: the ready configurations, and mcp for a client's servers.
func Choices() []string { return append(Services(), "mcp") }

func (o *Options) targets() ([]target, error) {
	var targets []target
	wantsSSH := o.SSHName+o.SSH+o.SSHKey+o.KnownHosts != ""
	for _, name := range slices.Compact(slices.Sorted(slices.Values(o.Services))) {
		t, known := services[name]
		switch t.Service, t.Name = name, cmp.Or(t.Name, name); {
		case name == "mcp": // Its targets come from a file.
		case !known:
			return nil, fmt.Errorf("there is no ready configuration for %q; %s", name, suggest.Fix(name, Choices()))
		case name == "ssh":
			wantsSSH = true
		default:
			targets = append(targets, t)
		}
	}
	if o.Name+o.URL+o.TokenEnv+o.TokenFile+o.CA != "" {
		switch {
		case len(targets) > 1:
			return nil, errors.New("--name, --url, --token-env, --token-file and --ca describe one service; give --for once, and edit the file for more")
		case len(targets) == 0 && o.URL == "":
			return nil, errors.New("the API has no address; add --url https://HOST, or --for with a service")
		case len(targets) == 0:
			targets = []target{{Service: "api", Name: "api", asks: "http %s GET /"}}
		}
		if err := o.adjust(&targets[0]); err != nil {
			return nil, err
		}
	}
	if wantsSSH {
		targets = append(targets, o.sshTarget())
	}
	for i, t := range targets {
		if !api.IsName(t.Name) || i > 0 && t.Name == targets[0].Name {
			return nil, fmt.Errorf("%q cannot name a target; give each its own name, of a-z 0-9 - _", t.Name)
		}
	}
	return targets, nil
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (o *Options) adjust(t *target) error {
	if o.TokenEnv != "" && !variableName.MatchString(o.TokenEnv) {
		// It is not repeated, since it is likely the token itself.
		return errors.New("--token-env takes the name of a variable, not its value; write it in capitals and without $, as in API_TOKEN")
	}
	t.guessed = t.guessed && o.URL == ""
	t.Name, t.URL, t.TokenEnv = cmp.Or(o.Name, t.Name), cmp.Or(o.URL, t.URL), cmp.Or(o.TokenEnv, t.TokenEnv)
	t.TokenFile, t.CA = o.fromConfig(o.TokenFile), o.fromConfig(o.CA)
	return nil
}

func (o *Options) sshTarget() target {
	return target{
		Service: "ssh", Name: cmp.Or(o.SSHName, "host"), SSH: cmp.Or(o.SSH, services["ssh"].SSH), guessed: o.SSH == "",
		SSHKey: o.fromConfig(o.SSHKey), KnownHosts: o.fromConfig(o.KnownHosts), asks: services["ssh"].asks,
	}
}

// fromConfig rewrites a path from the working directory so that it holds from the file's folder.
func (o *Options) fromConfig(path string) string {
	if path == "" || strings.HasPrefix(path, "~/") || filepath.Dir(o.Path) == "." {
		return path
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path // the working directory is gone, which loading reports
}

var awsRegion = regexp.MustCompile(`[.-]([a-z]{2}(?:-[a-z]+)+-\d)\.`)

// Region is the one in an S3 address, or else the one that services without regions accept.
func (t target) Region() string {
	if found := awsRegion.FindStringSubmatch(t.URL); found != nil {
		return found[1]
	}
	return "us-east-1"
}

// Secret says where the token or the password is kept, or is empty.
func (t target) Secret() string {
	switch {
	case t.TokenFile != "":
		return "{file: " + yamlText(t.TokenFile) + "}"
	case t.TokenEnv != "":
		return "{env: " + yamlText(t.TokenEnv) + "}"
	}
	return ""
}

func (t target) firstCall() string {
	if t.MCP != nil {
		return "tool " + t.Name + " " + cmp.Or(t.MCP.firstTool, "NAME")
	}
	return fmt.Sprintf(t.asks, t.Name)
}

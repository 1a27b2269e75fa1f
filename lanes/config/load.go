package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Load reads and checks a configuration, and sees that the secrets and files it names are there.
// Its error joins an *Error for each fault.
func Load(path string) (*Config, error) {
	c, err := Inspect(path)
	if err != nil {
		return nil, err
	}
	if len(c.Unmet) > 0 {
		return nil, yamlfile.Join(c.Unmet)
	}
	return c, nil
}

// Inspect is Load for tools that only route: missing secrets and files are left in Config.Unmet.
func Inspect(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name the configuration with --config, or write one with inturn init", err)
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Inspect for a file at path that would hold data.
func Parse(path string, data []byte) (*Config, error) {
	var keys configFile
	file, err := yamlfile.Decode(path, data, &keys)
	if err != nil {
		return nil, err
	}
	c := &Config{Path: file.Path, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
	if len(file.Errors) == 0 {
		location{file.Top(), c}.build(&keys)
	}
	if len(file.Errors) > 0 {
		return nil, yamlfile.Join(file.Errors)
	}
	c.Secrets, c.Unmet, c.Warnings = file.Secrets, file.Unmet, file.Warnings
	return c, nil
}

// location is a key of the file being loaded, with the configuration that is being built from it.
type location struct {
	yamlfile.Pos
	config *Config
}

// in is the location of a key below this one.
func (at location) in(key string) location { return location{at.In(key), at.config} }

func (at location) build(file *configFile) {
	c := at.config
	c.Data = at.Path(cmp.Or(file.Data, "data"))
	c.KeyFile = at.Path(cmp.Or(file.KeyFile, "inturn.key"))
	if strings.HasPrefix(c.KeyFile, filepath.Clean(c.Data)+string(filepath.Separator)) {
		at.in("key_file").Warnf("the key is inside the data folder, so a copy of the folder can be read; move it out")
	}
	at.listeners(file)
	c.Limits = at.in("limits").limits(file.Limits)
	c.Retention = file.Retention
	c.OIDC = at.in("oidc").oidc(file.OIDC)
	at.groups(file)
	c.Notices = file.Notices
	for i, notice := range c.Notices {
		at.in("notices").in(strconv.Itoa(i)).notice(notice)
	}
	at.tokens(file)

	faults := at.Faults()
	c.Targets = map[string]*routing.Target{}
	for _, name := range names(file.Targets) {
		c.Targets[name] = at.in("targets").in(name).target(name, file.Targets[name])
	}
	if at.Faults() > faults {
		return // actions rest on their targets
	}
	c.Actions = map[string]*routing.Action{}
	for _, name := range names(file.Actions) {
		c.Actions[name] = at.in("actions").in(name).action(name, file.Actions[name])
	}
	c.Cluster = at.in("cluster").cluster(file)
	switch {
	case file.MarkFile != "":
		c.MarkFile = at.Path(file.MarkFile)
	case c.Cluster != nil:
		c.MarkFile = c.DefaultMarkFile(c.Cluster.Node)
	default:
		c.MarkFile = c.DefaultMarkFile("")
	}
}

func names[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

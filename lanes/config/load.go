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
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads and checks a configuration, and sees that the secrets and files it names are there.
// Its error joins an *Error for each fault.
func Load(path string) (*Config, error) {
	c, err := Inspect(path)
	if err != nil {
		return nil, err
	}
	if len(c.Unmet) > 0 {
		return nil, join(c.Unmet)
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
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	home, _ := os.UserHomeDir() // a service may have none, and then has no ssh config either
	top := place{line: 1, loader: &loader{
		file:    path,
		home:    cmp.Or(home, "/"),
		config:  &Config{Path: absolute, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))},
		lines:   map[string]int{},
		anchors: map[string]ast.Node{},
	}}
	var file configFile
	if document := top.parse(string(text)); document != nil {
		top.decode(document, reflect.ValueOf(&file).Elem())
	}
	if len(top.errors) == 0 {
		top.build(&file)
	}
	if len(top.errors) > 0 {
		return nil, join(top.errors)
	}
	return top.config, nil
}

// loader is the state of one call to Parse.
type loader struct {
	file   string // as the user named it
	home   string
	config *Config
	errors []*Error

	lines   map[string]int // of each key in the file
	anchors map[string]ast.Node
	aliases int // how many were followed
}

func (at place) build(file *configFile) {
	c := at.config
	c.Data = at.path(cmp.Or(file.Data, "data"))
	c.KeyFile = at.path(cmp.Or(file.KeyFile, "inturn.key"))
	if strings.HasPrefix(c.KeyFile, filepath.Clean(c.Data)+string(filepath.Separator)) {
		at.in("key_file").warnf("the key is inside the data folder, so a copy of the folder can be read; move it out")
	}
	at.listeners(file)
	c.Limits = at.in("limits").limits(file.Limits)
	c.Notices = file.Notices
	for i, notice := range c.Notices {
		at.in("notices").in(strconv.Itoa(i)).notice(notice)
	}
	at.tokens(file)
	c.Cluster = at.in("cluster").cluster(file)

	faults := len(at.errors)
	c.Targets = map[string]*Target{}
	for _, name := range names(file.Targets) {
		c.Targets[name] = at.in("targets").in(name).target(name, new(file.Targets[name]), file.SSHConfig)
	}
	if len(at.errors) > faults {
		return // actions rest on their targets
	}
	c.Actions = map[string]*Action{}
	for _, name := range names(file.Actions) {
		c.Actions[name] = at.in("actions").in(name).action(name, new(file.Actions[name]))
	}
}

func names[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// join makes one error of the first faults in the file.
func join(faults []*Error) error {
	const most = 20
	slices.SortStableFunc(faults, func(a, b *Error) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, fault := range faults[:min(len(faults), most)] {
		all = append(all, fault)
	}
	if len(faults) > most {
		all = append(all, fmt.Errorf("and %d more", len(faults)-most))
	}
	return errors.Join(all...)
}

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeText(data)
}

// decodeText heeds a byte order mark and drops it.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

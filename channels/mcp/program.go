package mcp

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// program says how to start a local server.
type program struct {
	name string // a path, or a name to look for in PATH
	args []string
	env  map[string]secret.Setting
	dir  string
}

// environment reads the variables that are named for the server. Of the gateway's own it gets only
// PATH, without which a script could not find its interpreter.
func (p *program) environment(keys *channels.Keyring) (map[string]string, error) {
	env := map[string]string{"PATH": os.Getenv("PATH")}
	for name, setting := range p.env {
		var err error
		if env[name], err = keys.Setting(setting); err != nil {
			return nil, err
		}
	}
	return env, nil
}

func (p *program) command(env map[string]string) (*exec.Cmd, error) {
	path, err := lookPath(p.name, env["PATH"])
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: []string{path}, Dir: p.dir}
	var references []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		cmd.Env = append(cmd.Env, name+"="+env[name])
		references = append(references, "${"+name+"}", env[name])
	}
	expand := strings.NewReplacer(references...)
	for _, arg := range p.args {
		cmd.Args = append(cmd.Args, expand.Replace(arg))
	}
	return cmd, nil
}

// lookPath is exec.LookPath in the server's PATH, which need not be the gateway's.
func lookPath(name, search string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	for _, folder := range slices.DeleteFunc(filepath.SplitList(search), func(folder string) bool { return !filepath.IsAbs(folder) }) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no program %s in PATH; install it, or give its full path under command", name)
}

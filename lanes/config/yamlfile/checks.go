package yamlfile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// Refuse reports each of the keys that is present, since it would have no effect.
func (at Pos) Refuse(because string, keys ...string) {
	for _, key := range keys {
		if at.Has(key) {
			at.In(key).Errorf("this key %s; remove it", because)
		}
	}
}

// MaxName leaves room for a prefix in a lane's name, and is what MCP clients allow a tool's.
const MaxName = 64

// Name checks the name of an agent, a target or the like.
func (at Pos) Name(name string) {
	if !api.IsName(name) || len(name) > MaxName || name[0] == '_' || name[0] == '-' {
		at.Errorf("%q cannot be a name; use up to %d of a-z 0-9 - _, starting with a letter or digit", name, MaxName)
	}
}

// Known checks that each of the names used is among those defined.
func (at Pos) Known(kind string, used, defined []string) {
	for _, name := range used {
		if !slices.Contains(defined, name) {
			at.Errorf("unknown %s %q; %s", kind, name, suggest.Fix(name, defined))
		}
	}
}

// Secret checks where a secret is kept, and makes its path absolute. The decoder does this for each
// field of that type. A secret in the vault is looked up only when it is used.
func (at Pos) Secret(s *secret.Source) {
	if Count(s.Env != "", s.File != "", s.Vault != "") != 1 {
		at.Errorf("name one place for the secret: {env: NAME}, {file: PATH} or {vault: NAME}")
		return
	}
	s.File = at.Path(s.File)
	at.file.Secrets = append(at.file.Secrets, *s)
	if _, err := s.Value(nil); err != nil && !errors.Is(err, secret.ErrNoVault) {
		at.Unmetf("%v", err)
	}
}

// Home is the folder that ~ stands for. A service may have none, and then it is the root.
func Home() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(home, "/")
}

// Path makes a path absolute, from the file's folder or, after ~/, the user's home.
func (at Pos) Path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(Home(), rest)
	}
	return filepath.Join(filepath.Dir(at.file.Path), path)
}

// ExistingFile is Path for a file that has to be there. The path may be empty.
func (at Pos) ExistingFile(path string) string {
	if path = at.Path(path); path != "" && !IsFile(path) {
		at.Unmetf("there is no file %s; create it, or correct the path, which starts at this file's folder", path)
	}
	return path
}

// IsFile reports whether path names something other than a folder.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// Count says how many of the conditions hold.
func Count(conditions ...bool) int {
	n := 0
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

package mcp

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// paths gives the spellings of one file the same lane: b, a/../b, /srv/docs/b and ~/docs/b. It reads
// the disk only with the configuration, so that routing a call twice gives one answer.
type paths struct {
	home  string // what ~ stands for; empty if that is not known
	roots []root
}

// root is a folder that a server serves.
type root struct{ named, resolved string }

// localPaths takes the roots that are given, or else the arguments that name a folder.
func localPaths(p *program, given []string) paths {
	known := paths{home: cmp.Or(p.env["HOME"].Text, yamlfile.Home())}
	candidates := given
	if given == nil {
		candidates = p.args
	}
	for _, name := range candidates {
		if name = known.expand(name); !path.IsAbs(name) {
			name = path.Join(p.dir, name)
		}
		if info, err := os.Stat(name); given != nil || err == nil && info.IsDir() {
			resolved, _ := filepath.EvalSymlinks(name) // one that is missing has no other name
			known.roots = append(known.roots, root{path.Clean(name), cmp.Or(resolved, path.Clean(name))})
		}
	}
	return known
}

func remoteRoots(given []string) (roots []root) {
	for _, name := range given {
		roots = append(roots, root{path.Clean(name), path.Clean(name)})
	}
	return roots
}

func (p paths) expand(name string) string {
	if p.home != "" && (name == "~" || strings.HasPrefix(name, "~/")) {
		return p.home + name[1:]
	}
	return name
}

// laneValue returns a path from the root that holds it, and any other value as it is.
func (p paths) laneValue(value string) string {
	name := p.expand(value)
	for _, from := range p.roots {
		absolute := path.Clean(name)
		if !path.IsAbs(name) {
			absolute = path.Join(from.named, name)
		}
		for _, r := range p.roots {
			for _, folder := range [...]string{r.named, r.resolved} {
				if rest, ok := strings.CutPrefix(absolute+"/", strings.TrimSuffix(folder, "/")+"/"); ok {
					return strings.TrimSuffix(rest, "/")
				}
			}
		}
	}
	return name
}

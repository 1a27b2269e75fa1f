package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// Error is something wrong at one place in a configuration.
type Error struct {
	File    string
	Line    int
	Key     string // such as targets.docs.url; empty for the file as a whole
	Message string // the cause and the fix
}

func (e *Error) Error() string {
	if e.Key == "" {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", e.File, e.Line, e.Key, e.Message)
}

// place is a key of the file being loaded. Checks are its methods, so each fault knows its line.
type place struct {
	*loader
	key  string
	line int
}

// in is the place of a key below this one. A key that the file lacks takes its parent's line.
func (at place) in(key string) place {
	at.key = strings.TrimPrefix(at.key+"."+key, ".")
	at.line = cmp.Or(at.lines[at.key], at.line)
	return at
}

// enter is like in, for the decoder: it notes that the file has the key on this line.
func (at place) enter(key string, line int) place {
	at = at.in(key).onLine(line)
	at.lines[at.key] = line
	return at
}

func (at place) onLine(line int) place {
	at.line = line
	return at
}

func (at place) has(key string) bool { return at.lines[at.in(key).key] != 0 }

func (at place) fault(format string, args ...any) *Error {
	return &Error{File: at.file, Line: at.line, Key: at.key, Message: fmt.Sprintf(format, args...)}
}

func (at place) errorf(format string, args ...any) {
	at.errors = append(at.errors, at.fault(format, args...))
}

// unmetf reports something that the file rightly names but this machine lacks.
func (at place) unmetf(format string, args ...any) {
	at.config.Unmet = append(at.config.Unmet, at.fault(format, args...))
}

func (at place) warnf(format string, args ...any) {
	at.config.Warnings = append(at.config.Warnings, at.fault(format, args...))
}

// refuse reports each of the keys that is present, since it would have no effect.
func (at place) refuse(because string, keys ...string) {
	for _, key := range keys {
		if at.has(key) {
			at.in(key).errorf("this key %s; remove it", because)
		}
	}
}

// maxName leaves room for a prefix in a lane's name, and is what MCP clients allow a tool's.
const maxName = 64

func (at place) name(name string) {
	if !api.IsName(name) || len(name) > maxName || name[0] == '_' || name[0] == '-' {
		at.errorf("%q cannot be a name; use up to %d of a-z 0-9 - _, starting with a letter or digit", name, maxName)
	}
}

// path makes a path absolute, from the file's folder or, after ~/, the user's home.
func (at place) path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(at.home, rest)
	}
	return filepath.Join(filepath.Dir(at.config.Path), path)
}

func (at place) existingFile(path string) string {
	if path = at.path(path); path != "" && !isFile(path) {
		at.unmetf("there is no file %s; create it, or correct the path, which starts at this file's folder", path)
	}
	return path
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// count says how many of the conditions hold.
func count(conditions ...bool) int {
	n := 0
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

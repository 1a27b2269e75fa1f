package yamlfile

import (
	"cmp"
	"fmt"
	"strings"
)

// Pos is the position of a key in a file. Checks are its methods, so each fault knows its line.
type Pos struct {
	file *File
	key  string
	line int
}

// In is the position of a key below this one. A key that the file lacks takes its parent's line.
func (at Pos) In(key string) Pos {
	at.key = strings.TrimPrefix(at.key+"."+key, ".")
	at.line = cmp.Or(at.file.lines[at.key], at.line)
	return at
}

// enter is like In, for the decoder: it notes that the file has the key on this line.
func (at Pos) enter(key string, line int) Pos {
	at = at.In(key).onLine(line)
	at.file.lines[at.key] = line
	return at
}

func (at Pos) onLine(line int) Pos {
	at.line = line
	return at
}

// Has reports whether the file has the key below this one.
func (at Pos) Has(key string) bool { return at.file.lines[at.In(key).key] != 0 }

// TopLevel returns the text of a key at the top of the file, or "" if there is none.
func (at Pos) TopLevel(key string) string { return at.file.texts[key] }

// Faults counts the errors that have been reported anywhere in the file.
func (at Pos) Faults() int { return len(at.file.Errors) }

func (at Pos) fault(format string, args ...any) *Error {
	return &Error{File: at.file.name, Line: at.line, Key: at.key, Message: fmt.Sprintf(format, args...)}
}

// Errorf reports a fault that makes the file unusable.
func (at Pos) Errorf(format string, args ...any) {
	at.file.Errors = append(at.file.Errors, at.fault(format, args...))
}

// Unmetf reports something that the file rightly names but this machine lacks.
func (at Pos) Unmetf(format string, args ...any) {
	at.file.Unmet = append(at.file.Unmet, at.fault(format, args...))
}

// Warnf reports something that is allowed but unwise.
func (at Pos) Warnf(format string, args ...any) {
	at.file.Warnings = append(at.file.Warnings, at.fault(format, args...))
}

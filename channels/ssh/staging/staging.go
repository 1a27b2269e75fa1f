// Package staging keeps a remote command from starting until all of its stdin is on the host.
//
// sshd ends a command's stdin in the same way whether the client has finished or the link has
// dropped, so a command that reads as the bytes arrive may act on part of them. [Wrap] therefore
// puts a prelude before the command. The prelude copies stdin to a file, counts the bytes, and makes
// that file the shell's stdin. It reports its progress on stderr, where [Read] finds it.
package staging

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// The prelude writes these to stderr before its first step and after its last.
const (
	Begun = "\x1einturn-staging\n"
	Done  = "\x1einturn-staged\n"
)

// The prelude runs in the login shell itself and shares the command's first line, so startup files
// are read once, and $0, $$ and the exit status stay the command's own.
//
// mktemp makes a file that only the user can read. It is opened for writing, counting and reading,
// and unlinked before it holds a byte, so nothing is left however the shell ends. "command" passes
// over the user's aliases and functions.
const (
	beforeSize = `inturn_stdin=$(printf '\036inturn-%s\n' staging >&2; command mktemp "${TMPDIR:-/tmp}/inturn.XXXXXXXX")` +
		` && exec 7>>"$inturn_stdin" 8<"$inturn_stdin" 9<"$inturn_stdin"` +
		` && command rm -f "$inturn_stdin" && unset inturn_stdin` +
		` && command cat >&7 && [ $(command wc -c <&8) -eq `
	afterSize = ` ] && exec <&9 7>&- 8<&- 9<&- && printf '\036inturn-%s\n' staged >&2 || exit 125; `
)

// After a line that it cannot parse, csh goes on with the next. This line ends it first, and does
// nothing in a POSIX shell. It adds one to line numbers, so only commands of several lines get it.
const cshGuard = `test "$?0" = "$?"0 || exit 125` + "\n"

// Wrap returns a script for a POSIX shell that runs command once size bytes of stdin have arrived.
func Wrap(command string, size int) string {
	script := beforeSize + strconv.Itoa(size) + afterSize + command
	if strings.Contains(command, "\n") {
		return cshGuard + script
	}
	return script
}

// Unwrap is the inverse of [Wrap], for a server that has no shell. It returns any other line as it is.
func Unwrap(line string) (command string, size int, wrapped bool) {
	rest, wrapped := strings.CutPrefix(strings.TrimPrefix(line, cshGuard), beforeSize)
	digits, command, _ := strings.Cut(rest, afterSize)
	size, err := strconv.Atoi(digits)
	if !wrapped || err != nil {
		return line, 0, false
	}
	return command, size, true
}

// Progress is how far the prelude is known to have come.
type Progress struct{ Begun, Done bool }

// Read takes the prelude's marks out of stderr.
func Read(stderr []byte) (rest []byte, p Progress) {
	before, after, begun := bytes.Cut(stderr, []byte(Begun))
	during, after, done := bytes.Cut(after, []byte(Done))
	return slices.Concat(before, during, after), Progress{Begun: begun, Done: done}
}

package statement

import (
	"iter"
	"strings"
)

// tokens splits SQL as PostgreSQL does, as far as the checks need it. A word, a parameter such as $1
// and a quoted text are one token each, and any other character is a token of its own. Spaces and
// comments are left out. A quote that is never closed takes the rest, for the database to refuse.
func tokens(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := sql; rest != ""; {
			size, blank := nextToken(rest)
			if !blank && !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func nextToken(s string) (size int, blank bool) {
	switch c := s[0]; {
	case isSpace(c):
		return 1, true
	case strings.HasPrefix(s, "--"):
		return span(s, func(c byte) bool { return c != '\n' && c != '\r' }), true
	case strings.HasPrefix(s, "/*"):
		return blockComment(s), true
	case c == '\'' || c == '"':
		return quoted(s, false), false
	case (c == 'e' || c == 'E') && strings.HasPrefix(s[1:], "'"):
		return 1 + quoted(s[1:], true), false
	case c == '$':
		return dollar(s), false
	case isLetter(c):
		return span(s, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }), false
	default:
		return 1, false
	}
}

// blockComment measures a comment, which may hold others.
func blockComment(s string) int {
	depth := 0
	for i := 0; i < len(s)-1; i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// quoted measures a string or a name, in which the quote stands for itself when doubled.
func quoted(s string, backslashEscapes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashEscapes, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return len(s)
}

// dollar measures a parameter, or a text between two equal tags such as $body$.
func dollar(s string) int {
	if digits := span(s[1:], isDigit); digits > 0 {
		return 1 + digits
	}
	name := span(s[1:], func(c byte) bool { return isLetter(c) || isDigit(c) })
	if !strings.HasPrefix(s[1+name:], "$") {
		return 1
	}
	tag := s[:name+2]
	_, after, _ := strings.Cut(s[len(tag):], tag)
	return len(s) - len(after)
}

func span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c >= 0x80
}

package statement

import (
	"slices"
	"strings"
)

// Split cuts a script into its statements, as a person would type them into psql.
func Split(script string) []string {
	var statements []string
	start, depth, blocks, previous := 0, 0, 0, ""
	cut := func(end int) {
		if previous != "" {
			statements = append(statements, strings.TrimSpace(script[start:end]))
		}
		start, previous = end+1, ""
	}
	for at := 0; at < len(script); {
		size, blank := nextToken(script[at:])
		token := strings.ToLower(script[at : at+size])
		switch {
		case token == ";" && depth == 0 && blocks == 0:
			cut(at)
			blank = true
		case token == "(":
			depth++
		case token == ")":
			depth--
		case token == "atomic" && previous == "begin", token == "case" && blocks > 0:
			blocks++
		case token == "end" && blocks > 0:
			blocks--
		}
		if at += size; !blank {
			previous = token
		}
	}
	cut(len(script))
	return statements
}

// LooksLikeSelect reports whether a script is one statement that seems only to read. It helps a client
// to choose between select and execute, and guards nothing.
func LooksLikeSelect(script string) bool {
	for token := range tokens(script) {
		if slices.Contains([]string{"insert", "update", "delete", "merge", "into"}, strings.ToLower(token)) {
			return false
		}
	}
	return Parse(script).CheckSelect() == nil
}

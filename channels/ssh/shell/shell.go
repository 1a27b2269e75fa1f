// Package shell reads a command line as a POSIX shell or bash would, without running any of it.
package shell

import (
	"errors"
	"path"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/inturn-gateway/inturn/channels/pattern"
)

// maxShellNesting bounds brackets in a command, since the parser recurses and backtracks on them.
const maxShellNesting = 200

// Parse returns the syntax tree of a command line.
func Parse(command string) (*syntax.File, error) {
	depth := 0
	for _, c := range []byte(command) {
		switch c {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			depth = max(0, depth-1)
		}
		if depth > maxShellNesting {
			return nil, errors.New("brackets nest too deeply")
		}
	}
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
}

// SimpleCommand returns the arguments of a command that runs one program and does nothing else.
func SimpleCommand(command string, file *syntax.File) []*syntax.Word {
	// The parser skips a carriage return and joins continued lines; not every shell does.
	odd := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }
	if len(file.Stmts) != 1 || len(file.Last) > 0 || strings.ContainsFunc(command, odd) || strings.Contains(command, "\\\n") {
		return nil
	}
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Negated || stmt.Semicolon.IsValid() || len(stmt.Redirs)+len(stmt.Comments)+len(call.Assigns) > 0 {
		return nil
	}
	return call.Args
}

// Words removes the quoting from args. It reports whether the shell would expand none of them.
func Words(args []*syntax.Word) (words []pattern.Word, literal bool) {
	literal = len(args) > 0
	words = make([]pattern.Word, len(args))
	for i, arg := range args {
		text, ok := unquote(arg.Parts, false)
		words[i], literal = commandWord(text, i == 0), literal && ok
		words[i].Expands = !ok
	}
	return words, literal
}

// commandWord reads a program loosely by its base name, and any other word as a clean path.
func commandWord(text string, program bool) pattern.Word {
	loose := pattern.FoldCase(text)
	switch {
	case program:
		loose = path.Base(loose)
	case strings.Contains(loose, "/"):
		loose = path.Clean(loose)
	}
	return pattern.Word{Text: text, Loose: loose}
}

func unquote(parts []syntax.WordPart, quoted bool) (text string, literal bool) {
	var b strings.Builder
	literal = true
	for _, part := range parts {
		var piece string
		var ok bool
		switch p := part.(type) {
		case *syntax.Lit:
			piece, ok = unescape(p.Value, quoted, b.Len() == 0)
		case *syntax.SglQuoted:
			if piece, ok = p.Value, !p.Dollar; p.Dollar {
				piece, _, _ = expand.Format(&expand.Config{}, piece, nil) // without arguments, it only reads escapes
				piece, _, _ = strings.Cut(piece, "\x00")
			}
		case *syntax.DblQuoted:
			piece, ok = unquote(p.Parts, true)
			ok = ok && !p.Dollar
		}
		b.WriteString(piece)
		literal = literal && ok
	}
	return b.String(), literal
}

// unescape removes backslashes, and reports whether no glob, brace, tilde or dollar is left bare.
func unescape(value string, quoted, first bool) (text string, literal bool) {
	special := "$*?[{~"
	if quoted {
		special = "$"
	}
	literal = quoted || !first || !strings.HasPrefix(value, "=") // zsh expands =program
	var b strings.Builder
	for i := 0; i < len(value); i++ {
		switch {
		case value[i] == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0):
			i++
		case strings.IndexByte(special, value[i]) >= 0:
			literal = false
		}
		b.WriteByte(value[i])
	}
	return b.String(), literal
}

// LiteralWords splits text as a shell would, if it is nothing but literal words.
func LiteralWords(text string) ([]pattern.Word, bool) {
	file, err := Parse(text)
	if err != nil {
		return nil, false
	}
	return Words(SimpleCommand(text, file))
}

// Quote quotes words so that a POSIX shell reads them back as they are.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w
		if w == "" || w[0] == '=' || strings.ContainsFunc(w, needsQuotes) || i == 0 && (strings.Contains(w, "=") || syntax.IsKeyword(w)) {
			quoted[i] = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:,@%+=", r)
}

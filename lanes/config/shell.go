package config

import (
	"errors"
	"path"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxShellNesting bounds brackets in a command, since the parser recurses and backtracks on them.
const maxShellNesting = 200

func parseShell(command string) (*syntax.File, error) {
	depth := 0
	for _, c := range []byte(command) {
		if depth = max(0, depth+count(c == '(', c == '{', c == '[')-count(c == ')', c == '}', c == ']')); depth > maxShellNesting {
			return nil, errors.New("brackets nest too deeply")
		}
	}
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
}

// simpleCommand returns the arguments of a command that runs one program and does nothing else.
func simpleCommand(command string, file *syntax.File) []*syntax.Word {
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

// shellWords removes the quoting from args. It reports whether the shell would expand none of them.
func shellWords(args []*syntax.Word) (words []word, literal bool) {
	literal = len(args) > 0
	words = make([]word, len(args))
	for i, arg := range args {
		text, ok := unquote(arg.Parts, false)
		words[i], literal = commandWord(text, i == 0), literal && ok
		words[i].expands = !ok
	}
	return words, literal
}

// commandWord reads a program loosely by its base name, and any other word as a clean path.
func commandWord(text string, program bool) word {
	loose := foldCase(text)
	switch {
	case program:
		loose = path.Base(loose)
	case strings.Contains(loose, "/"):
		loose = path.Clean(loose)
	}
	return word{text: text, loose: loose}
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

// literalWords splits text as a shell would, if it is nothing but literal words.
func literalWords(text string) ([]word, bool) {
	file, err := parseShell(text)
	if err != nil {
		return nil, false
	}
	return shellWords(simpleCommand(text, file))
}

func parseCommandPattern(text string) (pattern, error) {
	p := pattern{text: text, command: true}
	var args []*syntax.Word
	if file, err := parseShell(text); err == nil {
		args = simpleCommand(text, file)
	}
	if len(args) == 0 {
		return p, errors.New("is not one simple command; write words only, as in systemctl restart {unit}")
	}
	for i, arg := range args {
		literal, ok := unquote(arg.Parts, false)
		switch {
		case ok && paramSyntax.MatchString(literal):
			return p, errors.New("quotes a parameter; remove the quotes, as a parameter is always one word")
		case ok:
			p.words = append(p.words, commandWord(literal, i == 0))
		case strings.Contains(arg.Lit(), "{"):
			if err := p.addParam(arg.Lit(), i == len(args)-1); err != nil {
				return p, err
			}
		default:
			return p, errors.New("has a word that the shell would expand; put it in single quotes, or write {name}")
		}
	}
	return p, nil
}

// ShellLine quotes words so that a POSIX shell reads them back as they are.
func ShellLine(words []string) string {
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

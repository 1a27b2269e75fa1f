package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// parse returns the file's one YAML document, or nil after reporting why there is none.
func (at Pos) parse(text string) ast.Node {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			at.onLine(i + 1).Errorf("this is not UTF-8 text; save the file as UTF-8")
			return nil
		}
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		// The library's own message quotes the source, which may hold a pasted secret.
		cause := err.Error()
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			at, cause = at.onLine(syntax.GetToken().Position.Line), syntax.GetMessage()
		}
		at.Errorf("this is not valid YAML: %s; %s", cause, syntaxFix(text, at.line))
		return nil
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(documents) {
	case 0:
		at.Errorf("the file is empty; remove it and run inturn init")
	case 1:
		return documents[0].Body
	default:
		at.onLine(lineOf(documents[1].Body)).Errorf("a second YAML document starts here; remove the --- before it")
	}
	return nil
}

// syntaxFix guesses what went wrong around a line that does not parse.
func syntaxFix(text string, line int) string {
	lines := strings.Split(text, "\n")
	for i := max(line-2, 0); i < min(line+1, len(lines)); i++ {
		if strings.HasPrefix(lines[i], "```") {
			return "remove the ``` lines, which belong to Markdown"
		}
		if strings.ContainsFunc(lines[i], IsInvisible) {
			return fmt.Sprintf("line %d has a no-break space or an invisible character, so type it again", i+1)
		}
	}
	return `give each key once, indent with spaces, and quote text that holds { } [ ] or ": "`
}

// IsInvisible reports whether r looks like a space, or like nothing, without being so to YAML or a shell.
func IsInvisible(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) }

package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// parse returns the file's one YAML document, or nil after reporting why there is none.
func (at place) parse(text string) ast.Node {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			at.onLine(i + 1).errorf("this is not UTF-8 text; save the file as UTF-8")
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
		at.errorf("this is not valid YAML: %s; %s", cause, syntaxFix(text, at.line))
		return nil
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(documents) {
	case 0:
		at.errorf("the file is empty; remove it and run inturn init")
	case 1:
		return documents[0].Body
	default:
		at.onLine(lineOf(documents[1].Body)).errorf("a second YAML document starts here; remove the --- before it")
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
		if strings.ContainsFunc(lines[i], isHidden) {
			return fmt.Sprintf("line %d has a no-break space or an invisible character, so type it again", i+1)
		}
	}
	return `give each key once, indent with spaces, and quote text that holds { } [ ] or ": "`
}

// isHidden reports whether r looks like a space, or like nothing, without being so to YAML or a shell.
func isHidden(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) }

// decode fills v from node. It reports every fault it finds, and notes each key's line for the
// checks that follow.
func (at place) decode(node ast.Node, v reflect.Value) {
	if node = at.resolve(node); node == nil {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		at.decode(node, v.Elem())
	case reflect.Struct:
		at.decodeStruct(node, v)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, entry := range at.entries(node, "names with their values") {
			value := reflect.New(v.Type().Elem()).Elem()
			at.enter(entry.key, entry.line).decode(entry.value, value)
			v.SetMapIndex(reflect.ValueOf(entry.key), value)
		}
	case reflect.Slice:
		at.decodeList(node, v)
	default:
		at.decodeScalar(node, v)
	}
}

func (at place) decodeStruct(node ast.Node, v reflect.Value) {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			fields[key] = field
		}
	}
	keys := slices.Sorted(maps.Keys(fields))
	faults := len(at.errors)
	for _, entry := range at.entries(node, "keys with their values, from: "+strings.Join(keys, ", ")) {
		if field, known := fields[entry.key]; known {
			at.enter(entry.key, entry.line).decode(entry.value, v.FieldByIndex(field.Index))
		} else {
			at.onLine(entry.line).errorf("unknown key %q; %s", entry.key, Suggest(entry.key, keys))
		}
	}
	if len(at.errors) > faults {
		return // a misspelt key would be reported again as a missing one
	}
	for _, key := range keys {
		if !strings.HasSuffix(fields[key].Tag.Get("json"), ",omitzero") && !at.has(key) {
			at.errorf("%s is missing; add it", key)
		}
	}
	if secret, ok := reflect.TypeAssert[*Secret](v.Addr()); ok {
		at.secret(secret)
	}
}

func (at place) decodeList(node ast.Node, v reflect.Value) {
	items := []ast.Node{node}
	if sequence, ok := node.(*ast.SequenceNode); ok {
		items = sequence.Values
	} else if node.Type() == ast.NullType {
		items = nil
	}
	// An empty list of targets or reviewers reads as "none" but would mean "any".
	if len(items) == 0 && v.Type().Elem().Kind() == reflect.String {
		at.errorf("the list is empty; add to it, or remove the key")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		at.enter(strconv.Itoa(i), lineOf(item)).decode(item, v.Index(i))
	}
}

func (at place) decodeScalar(node ast.Node, v reflect.Value) {
	text, ok := scalarText(node)
	switch {
	case !ok:
		at.errorf("expected one value; put quotes around text that starts with { or [")
	case text == "" || node.Type() == ast.NullType:
		at.errorf("there is no value; give one, or remove the key")
	default:
		if err := setScalar(v, text); err != nil {
			at.errorf("%v", err)
		}
	}
}

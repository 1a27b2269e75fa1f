package probe

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
)

const (
	// maxGrowth bounds the levels of indentation for each byte of a document. JSON that is nested
	// more deeply than that is taken as text.
	maxGrowth = 4
	// maxYAML is the size above which JSON stays JSON, since the YAML encoder is slow.
	maxYAML = 2 * maxText
)

// document is a resource. No method changes it.
type document struct {
	tree any    // a JSON object or list, with exact numbers; nil for anything else
	text []byte // if there is no tree
}

func parse(content []byte) document {
	var d document
	if trimmed := bytes.TrimPrefix(content, []byte("\ufeff")); isPlainJSON(trimmed) {
		decoder := json.NewDecoder(bytes.NewReader(trimmed))
		if decoder.UseNumber(); decoder.Decode(&d.tree) == nil {
			return d
		}
	}
	return document{text: content}
}

// isPlainJSON reports whether content is an object or a list that a tree shows all of: it has no
// name twice, and is not nested out of proportion.
func isPlainJSON(content jsontext.Value) bool {
	if kind := content.Kind(); kind != '{' && kind != '[' || !content.IsValid() {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(content))
	for room := maxGrowth*len(content) + maxText; room > 0; room -= decoder.StackDepth() {
		if _, err := decoder.ReadToken(); err != nil {
			return true
		}
	}
	return false
}

// canonical is the same for documents that differ only in spacing and in the order of names.
func (d document) canonical() []byte {
	if d.tree == nil {
		return d.text
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(d.tree) // it came from JSON
	return out.Bytes()
}

// merged applies a JSON merge patch (RFC 7396). In an untyped patch, text that reads as the number or
// the boolean that it replaces is taken as one.
func (d document) merged(patch document, untyped bool) document {
	if patch.tree == nil {
		return patch
	}
	return document{tree: merge(d.tree, patch.tree, untyped)}
}

func merge(old, patch any, untyped bool) any {
	switch patch := patch.(type) {
	case map[string]any:
		fields, _ := old.(map[string]any)
		merged := map[string]any{}
		maps.Copy(merged, fields)
		for name, value := range patch {
			if merged[name] = merge(fields[name], value, untyped); value == nil {
				delete(merged, name)
			}
		}
		return merged
	case string:
		switch old.(type) {
		case json.Number:
			if value := jsontext.Value(patch); untyped && value.Kind() == '0' && value.IsValid() {
				return json.Number(strings.TrimSpace(patch))
			}
		case bool:
			if untyped && (patch == "true" || patch == "false") {
				return patch == "true"
			}
		}
	}
	return patch
}

// render writes two documents in one format, so that their lines can be compared.
func render(before, after document, f format) (was, will string) {
	was, will = before.plain(), after.plain()
	if f != formatYAML || max(len(was), len(will)) > maxYAML {
		return was, will
	}
	wasYAML, willYAML := before.yaml(), after.yaml()
	if wasYAML == willYAML && was != will { // YAML's block text drops some differences in spacing
		return was, will
	}
	return wasYAML, willYAML
}

func (d document) plain() string {
	if text := d.canonical(); utf8.Valid(text) && !bytes.ContainsRune(text, 0) {
		return string(text)
	}
	return fmt.Sprintf("(%d bytes that are not text, with the SHA-256 %x)\n", len(d.text), sha256.Sum256(d.text))
}

func (d document) yaml() string {
	if d.tree != nil {
		exact := yaml.CustomMarshaler(func(n json.Number) ([]byte, error) { return []byte(n), nil })
		if text, err := yaml.MarshalWithOptions(d.tree, exact, yaml.UseLiteralStyleIfMultiline(true)); err == nil {
			return string(text)
		}
	}
	return d.plain()
}

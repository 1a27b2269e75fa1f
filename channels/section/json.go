package section

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	indent = "  "
	// maxGrowth bounds what indentation may add to a body, as a multiple of its size. Deep nesting
	// could otherwise turn a megabyte into gigabytes.
	maxGrowth = 8
	minRoom   = 64 << 10
)

// jsonBody indents an object or an array, and gives nil for anything else. Only the space between
// tokens changes: numbers, escapes, the order of members and repeated names all stay.
func jsonBody(label, body string) []Section {
	trimmed := strings.Trim(body, " \t\r\n")
	if !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") {
		return nil
	}
	var indented bytes.Buffer
	if indentation(trimmed) > max(maxGrowth*len(body), minRoom) || json.Indent(&indented, []byte(trimmed), "", indent) != nil {
		return nil
	}
	var sections []Section
	_, err := jsontext.NewDecoder(strings.NewReader(trimmed), jsontext.AllowInvalidUTF8(true)).ReadValue()
	if errors.Is(err, jsontext.ErrDuplicateName) {
		sections = Of(label, Warning, "An object in this JSON has the same name twice. Programs differ on which value counts.")
	}
	return append(sections, Section{Label: label, Kind: JSON, Content: indented.String(), Source: body})
}

// indentation returns at least the bytes that indenting adds, up to the first error in the JSON.
func indentation(body string) int {
	decoder := jsontext.NewDecoder(strings.NewReader(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for added := 0; ; added += decoder.StackDepth() * len(indent) {
		if _, err := decoder.ReadToken(); err != nil {
			return added
		}
	}
}

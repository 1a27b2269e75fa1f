package pattern

import (
	"errors"
	"strings"
)

// Template is text with {fields} in it, such as the name of a lane.
type Template []TemplatePart

// TemplatePart is a field or else literal text.
type TemplatePart struct{ Text, Field string }

// ParseTemplate takes a template apart.
func ParseTemplate(text string) (Template, error) {
	var t Template
	for text != "" {
		literal, rest, opened := strings.Cut(text, "{")
		field, rest, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(literal, "}") || opened && (field == "" || strings.Contains(field, "{")) {
			return nil, errors.New("the braces do not pair up around a name; write a field as {name}")
		}
		if literal != "" {
			t = append(t, TemplatePart{Text: literal})
		}
		if opened {
			t = append(t, TemplatePart{Field: strings.TrimSuffix(field, "...")})
		}
		text = rest
	}
	return t, nil
}

// Fields lists what stands between each pair of braces.
func (t Template) Fields() (fields []string) {
	for _, part := range t {
		if part.Field != "" {
			fields = append(fields, part.Field)
		}
	}
	return fields
}

// Alternatives reads the field form.a|form.b, in which the first that a call gives counts. After a
// last |, the call may give none.
func Alternatives(field string) (fields []string, optional bool) {
	list, optional := strings.CutSuffix(field, "|")
	return strings.Split(list, "|"), optional
}

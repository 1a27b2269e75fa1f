package mcpserver

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// members is a JSON object whose values stay byte for byte as they were written.
type members map[string]jsontext.Value

// dropBlanks removes what a model wrote only to fill in an optional argument, and reports whether
// there was any.
func (m members) dropBlanks(schema *jsonschema.Schema) (dropped bool) {
	for name, value := range m {
		field, required := schema.Properties[name], slices.Contains(schema.Required, name)
		freeForm := schema.Properties == nil // a query or a form, where "" is a value
		var inner members
		switch {
		case value.Kind() == 'n', !required && !freeForm && (string(value) == `""` || isEmpty(value) && name != "json"):
			delete(m, name)
			dropped = true
		case field != nil && field.AdditionalProperties != nil && json.Unmarshal(value, &inner) == nil && inner.dropBlanks(field):
			m[name], dropped = inner.encode(), true
		}
	}
	return dropped
}

// isEmpty reports whether a value is {} or [].
func isEmpty(value jsontext.Value) bool {
	return (value.Kind() == '{' || value.Kind() == '[') && strings.TrimSpace(string(value[1:len(value)-1])) == ""
}

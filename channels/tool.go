package channels

import "github.com/google/jsonschema-go/jsonschema"

// Tool is an MCP tool by which an agent makes any call over a channel. The MCP server adds the
// target and the fields that every request has.
type Tool struct {
	Name        string
	Description string
	Fields      Fields
	Required    []string
	ReadOnly    bool
	// Always offers the tool even where no target uses its channel.
	Always bool
}

// Fields describes members of an api.Request to an agent, by their names in JSON.
type Fields map[string]*jsonschema.Schema

// Field describes a member of one JSON type.
func Field(jsonType, description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: jsonType, Description: description}
}

package events

import "github.com/go-json-experiment/json/jsontext"

// Tools is what a target says of itself: the tools that it offers, in its own order.
type Tools struct {
	Target       string   `json:"target,omitzero"`
	Instructions string   `json:"instructions,omitzero"` // for a model
	Features     []string `json:"features,omitzero"`     // what else it offers, such as "resources"
	List         []Tool   `json:"list,omitzero"`
}

// Tool is one of those.
type Tool struct {
	Name       string         `json:"name"`
	Digest     string         `json:"digest"` // of the whole definition
	Definition jsontext.Value `json:"definition"`
}

// Named returns the tool of that name, or the zero Tool. The receiver may be nil.
func (t *Tools) Named(name string) Tool {
	if t != nil {
		for _, tool := range t.List {
			if tool.Name == name {
				return tool
			}
		}
	}
	return Tool{}
}

// Digest names the instructions and the tools together.
func (t *Tools) Digest() string {
	b := appendField(appendField(nil, "inturn tools v1"), t.Instructions)
	digests := map[string]string{}
	for _, tool := range t.List {
		digests[tool.Name] = tool.Digest
	}
	return hexHash(appendPairs(b, digests))
}

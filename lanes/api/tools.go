package api

import "github.com/go-json-experiment/json/jsontext"

// MCPReads are the requests for an MCP server's resources and prompts. A [Request] makes one by giving
// it as Tool, with its parameters as Arguments.
var MCPReads = []string{"resources/list", "resources/templates/list", "resources/read", "prompts/list", "prompts/get", "completion/complete"}

// Tools is what a target offers. An agent is shown only the accepted tools that it may call.
type Tools struct {
	Target       string   `json:"target"`
	Instructions string   `json:"instructions,omitzero"` // the server's, as they were accepted
	Features     []string `json:"features,omitzero"`     // of resources, prompts and completions
	Tools        []Tool   `json:"tools"`

	// The rest is for reviewers.
	NewInstructions string `json:"new_instructions,omitzero"` // withheld, as they differ
	Digest          string `json:"digest,omitzero"`           // of all that the server offers now
}

// Tool is one tool of a target.
type Tool struct {
	Name       string         `json:"name"`
	State      ToolState      `json:"state"`
	Action     string         `json:"action,omitzero"` // empty if it matches none
	Denied     bool           `json:"denied,omitzero"`
	Definition jsontext.Value `json:"definition"`        // as the server gives it
	Accepted   jsontext.Value `json:"accepted,omitzero"` // what a changed tool was before
}

// ToolState says whether a tool is as it was accepted. One that is not is withheld.
type ToolState string

// The states of a tool.
const (
	ToolAccepted ToolState = "accepted"
	ToolNew      ToolState = "new"
	ToolChanged  ToolState = "changed"
)

// ToolsQuery adjusts a list of tools.
type ToolsQuery struct {
	Recorded bool `json:"recorded,omitzero" jsonschema:"Whether to list the tools as they were accepted, without asking the server."`
}

// Acceptance is the body of a call that accepts a target's tools.
type Acceptance struct {
	Digest string `json:"digest,omitzero"` // if set, it must be that of the list as it stands
	Reason string `json:"reason,omitzero"`
}

package mcpserver

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// tool is one MCP tool. Its arguments stay raw, because the SDK's typed tools round large integers
// and reorder keys.
type tool struct {
	name, description string
	readOnly          bool
	fields            fields
	required          []string
	run               func(ctx context.Context, gateway agentGateway, arguments []byte) (answer, error)
}

// fields are the members of an object, by name.
type fields map[string]*jsonschema.Schema

func (f fields) with(more fields) fields {
	maps.Copy(f, more)
	return f
}

func (f fields) schema(required []string) *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "object", Properties: f, Required: required,
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}, // false
	}
}

func (t tool) definition() *mcp.Tool {
	return &mcp.Tool{
		Name: t.name, Description: t.description, InputSchema: t.fields.schema(t.required),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.readOnly},
	}
}

// answer reports every failure as a tool error, which the model gets to read.
func (t tool) answer(ctx context.Context, raw []byte) answer {
	arguments, err := t.arguments(raw)
	if err != nil {
		return refusal(err)
	}
	a, err := t.run(ctx, scopeOf(ctx).gateway, arguments)
	if err != nil {
		return refusal(err)
	}
	return a
}

func (t tool) handle(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	a := t.answer(ctx, call.Params.Arguments)
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: a.text}}, IsError: a.failed}
	value, err := a.structured()
	if value != nil {
		result.StructuredContent = value
	}
	return result, err
}

// arguments checks the names of a call's arguments, and returns those that are not blank.
func (t tool) arguments(raw []byte) ([]byte, error) {
	var given members
	if err := decode.JSON(raw, &given); err != nil {
		return nil, err
	}
	if given.dropBlanks(t.fields.schema(t.required)) {
		raw = given.encode()
	}
	return raw, t.checkNames(given)
}

// checkNames refuses an argument that this tool lacks, even if other tools have it.
func (t tool) checkNames(given members) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if t.fields[name] != nil {
			continue
		}
		advice := suggest.Fix(name, slices.Sorted(maps.Keys(t.fields)))
		if params := t.fields["params"]; params != nil && params.Properties[name] != nil {
			advice = fmt.Sprintf(`write {"params": {%q: "…"}}`, name)
		}
		return api.Errorf(http.StatusBadRequest, "%s has no argument %.100q; %s", t.name, name, advice)
	}
	for _, name := range t.required {
		if given[name] == nil {
			return api.Errorf(http.StatusBadRequest, "%s needs the argument %q: %s", t.name, name, t.fields[name].Description)
		}
	}
	return nil
}

func typed(kind, description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: kind, Description: description}
}

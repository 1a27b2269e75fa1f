package httpapi

import (
	"errors"
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// schemas derives the JSON Schemas of the wire types. It keeps its errors, so that callers check once.
type schemas struct {
	known map[reflect.Type]*jsonschema.Schema // what stands for a type inside another
	named map[string]*jsonschema.Schema
	err   error
}

func newSchemas() *schemas {
	s := &schemas{named: map[string]*jsonschema.Schema{}, known: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value]():      {Description: "Any JSON value. It is sent byte for byte."},
		reflect.TypeFor[[]byte]():              {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[api.Statements]():      {Types: []string{"array", "string"}, Items: &jsonschema.Schema{Type: "string"}},
		reflect.TypeFor[time.Time]():           {Type: "string", Format: "date-time"},
		reflect.TypeFor[events.Duration]():     {Type: "string", Examples: []any{"30s", "5m"}},
		reflect.TypeFor[api.State]():           enum(lanes.States()...),
		reflect.TypeFor[events.Role]():         enum(events.Agent, events.Reviewer),
		reflect.TypeFor[events.ReviewerRole](): enum(events.ReviewerRoles()...),
		reflect.TypeFor[events.Resolution]():   enum(events.Applied, events.NotApplied, events.Abandon),
	}}
	// Lists refer to these by name, so that generated clients have one type for each.
	for _, t := range []reflect.Type{
		reflect.TypeFor[api.Ticket](), reflect.TypeFor[api.Lane](), reflect.TypeFor[api.Session](),
		reflect.TypeFor[api.Event](), reflect.TypeFor[api.Token](),
	} {
		s.known[t] = s.ref(t)
	}
	return s
}

// ref gives t a place among the document's components, and refers to it.
func (s *schemas) ref(t reflect.Type) *jsonschema.Schema {
	if s.named[t.Name()] == nil {
		s.named[t.Name()] = s.of(t)
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
}

func (s *schemas) of(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: s.known})
	if err != nil {
		s.err = errors.Join(s.err, err)
		return new(jsonschema.Schema)
	}
	allowNewFields(schema)
	return schema
}

// allowNewFields keeps a generated client working when a later gateway says more.
func allowNewFields(schema *jsonschema.Schema) {
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		allowNewFields(property)
	}
	if schema.Items != nil {
		allowNewFields(schema.Items)
	}
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

package yamlfile

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// Schema returns the JSON Schema of a file that is decoded into T.
func Schema[T any]() (*jsonschema.Schema, error) {
	text := &jsonschema.Schema{Types: []string{"string", "number", "boolean"}} // any scalar is read as it was written
	types := schemas{
		reflect.TypeFor[int]():               {Type: "integer", Minimum: new(1.0)},
		reflect.TypeFor[events.Duration]():   {Type: "string", Pattern: `^[0-9]*\.?[0-9]+(ns|us|ms|s|m|h|d)([0-9]*\.?[0-9]+(ns|us|ms|s|m|h))*$`},
		reflect.TypeFor[Number]():            {Type: "number", ExclusiveMinimum: new(0.0)},
		reflect.TypeFor[Size]():              {Types: []string{"integer", "string"}, Pattern: sizeSyntax.String()},
		reflect.TypeFor[List]():              {Types: []string{"string", "array"}, Items: text, MinItems: new(1)},
		reflect.TypeFor[map[string]string](): {Type: "object", AdditionalProperties: text},
	}
	source, err := types.of(reflect.TypeFor[secret.Source]())
	if err != nil {
		return nil, err
	}
	types[reflect.TypeFor[secret.Setting]()] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text, source}}
	return types.of(reflect.TypeFor[T]())
}

// schemas holds those of the types that package jsonschema would describe wrongly.
type schemas map[reflect.Type]*jsonschema.Schema

func (known schemas) of(t reflect.Type) (*jsonschema.Schema, error) {
	if err := known.learn(t); err != nil {
		return nil, err
	}
	return jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
}

// learn adds the schema of each [Enum] and [Extensible] within t.
func (known schemas) learn(t reflect.Type) error {
	if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		return known.learn(t.Elem())
	}
	if values := choices(t); values != nil {
		known[t] = &jsonschema.Schema{Type: "string"}
		for _, value := range values {
			known[t].Enum = append(known[t].Enum, value)
		}
	}
	for _, field := range fieldsOf(t) {
		if err := known.learn(field.Type); err != nil {
			return err
		}
	}
	extensible, ok := reflect.TypeAssert[Extensible](reflect.New(t))
	if !ok {
		return nil
	}
	all, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		return err
	}
	for _, variant := range variantsOf(extensible) {
		own, err := known.of(variant.keys)
		if err != nil {
			return err
		}
		addProperties(all, own)
	}
	known[t] = all
	// A Rest is filled in place, so a map holds pointers to such structs. That does not make null a value.
	known[reflect.MapOf(reflect.TypeFor[string](), reflect.PointerTo(t))] = &jsonschema.Schema{Type: "object", AdditionalProperties: all}
	return nil
}

// addProperties lets a schema accept the keys of another. Where both have a key, its value may be
// what either allows.
func addProperties(to, from *jsonschema.Schema) {
	for key, added := range from.Properties {
		switch present := to.Properties[key]; {
		case present == nil:
			to.Properties[key] = added
		case present.Properties != nil && added.Properties != nil:
			addProperties(present, added)
			present.Required = slices.DeleteFunc(present.Required, func(name string) bool { return !slices.Contains(added.Required, name) })
		}
	}
}

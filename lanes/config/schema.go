package config

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns a JSON Schema of inturn.yaml, for editors. Load checks more than it can express.
func Schema() []byte { return schema() }

var schema = sync.OnceValue(func() []byte {
	text := &jsonschema.Schema{Types: []string{"string", "number", "boolean"}} // any scalar is read as it was written
	types := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[int]():               {Type: "integer", Minimum: new(1.0)},
		reflect.TypeFor[duration]():          {Type: "string", Pattern: `^([0-9]*\.?[0-9]+(ns|us|ms|s|m|h))+$`},
		reflect.TypeFor[size]():              {Types: []string{"integer", "string"}, Pattern: sizeSyntax.String()},
		reflect.TypeFor[list]():              {Types: []string{"string", "array"}, Items: text, MinItems: new(1)},
		reflect.TypeFor[map[string]string](): {Type: "object", AdditionalProperties: text},
	}
	for t, values := range choices {
		types[t] = &jsonschema.Schema{Type: "string"}
		for _, value := range values {
			types[t].Enum = append(types[t].Enum, value)
		}
	}
	s, err := jsonschema.For[configFile](&jsonschema.ForOptions{TypeSchemas: types})
	if err != nil {
		panic(err) // a fault in this package's types, which a test would meet
	}
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "inturn.yaml"
	encoded, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		panic(err)
	}
	return append(encoded, '\n')
})

package config

import (
	"encoding/json"
	"sync"

	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// Schema returns a JSON Schema of inturn.yaml, for editors. Load checks more than it can express.
func Schema() []byte { return schema() }

var schema = sync.OnceValue(func() []byte {
	s, err := yamlfile.Schema[configFile]()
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

package mcpserver

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// statelessVersion is the first version of the protocol in which each request names its version, and
// each result its type.
const statelessVersion = "2026-07-28"

// parts returns the object in pieces, so that a large value can be written without a copy.
func (m members) parts() [][]byte {
	parts := [][]byte{[]byte("{")}
	for i, name := range slices.Sorted(maps.Keys(m)) {
		var label []byte
		if i > 0 {
			label = append(label, ',')
		}
		label, _ = jsontext.AppendQuote(label, name) // it was decoded, so it is UTF-8
		parts = append(parts, append(label, ':'), m[name])
	}
	return append(parts, []byte("}"))
}

// encode does not go through an encoder, which would take the white space out of a JSON body.
func (m members) encode() []byte { return bytes.Join(m.parts(), nil) }

// forVersion adds to a method's result what a client of that version expects.
func (m members) forVersion(version, method string) members {
	if version < statelessVersion {
		return m
	}
	m["resultType"] = jsontext.Value(`"complete"`)
	if method != "tools/call" && method != "prompts/get" && method != "completion/complete" {
		m["ttlMs"], m["cacheScope"] = jsontext.Value("0"), jsontext.Value(`"private"`)
	}
	return m
}

// rawResult takes a result through the SDK, whose own types would round numbers and drop members.
type rawResult struct {
	mcp.ResultBase
	members members
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.members.encode(), nil }

// textBlock is one item of a result's content.
func textBlock(text string) []byte {
	block, _ := jsontext.AppendQuote([]byte(`{"type":"text","text":`), text) // it replaces what is not UTF-8
	return append(block, '}')
}

func list(items ...[]byte) jsontext.Value {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// withText returns a result's content with one more block of text.
func withText(content jsontext.Value, text string) jsontext.Value {
	if content.Kind() != '[' || isEmpty(content) {
		return list(textBlock(text))
	}
	return list(content[1:len(content)-1], textBlock(text))
}

// encoded is for values of the gateway's own, which always encode.
func encoded(value any) jsontext.Value {
	data, _ := json.Marshal(value, lenient)
	return data
}

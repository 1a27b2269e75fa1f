package ops

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A stray byte in a target's header must not make a ticket unreadable, so it becomes U+FFFD.
// Bodies are not affected: those travel in base64.
var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Encode appends an output or a problem to buffer, as one line of JSON without its line break.
func Encode(buffer *bytes.Buffer, output any) error {
	return json.MarshalWrite(buffer, output, encoding)
}

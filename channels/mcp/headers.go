package mcp

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/channels/jsonbody"
	"github.com/inturn-gateway/inturn/events"
)

// mirrorCall repeats in headers the parts of a call that the stateless protocol wants there: the name,
// and the arguments that the tool's schema marks with x-mcp-header.
func mirrorCall(header http.Header, c call, tools *events.Tools) {
	switch c.tool {
	case "resources/read":
		header.Set("Mcp-Name", jsonbody.Find(c.arguments, "uri").Value)
	case "prompts/get":
		header.Set("Mcp-Name", jsonbody.Find(c.arguments, "name").Value)
	}
	if tool := tools.Named(c.tool); tool.Name != "" {
		header.Set("Mcp-Name", c.tool)
		var definition struct {
			InputSchema jsontext.Value `json:"inputSchema"`
		}
		_ = json.Unmarshal(tool.Definition, &definition) // without a schema, nothing is marked
		mirrorArguments(header, definition.InputSchema, c.arguments)
	}
}

func mirrorArguments(header http.Header, schema, value jsontext.Value) {
	var marks struct {
		Header     string                    `json:"x-mcp-header"`
		Properties map[string]jsontext.Value `json:"properties"`
	}
	if json.Unmarshal(schema, &marks) != nil {
		return
	}
	switch value.Kind() {
	case '{':
		members, _ := jsonbody.Members(value) // it has been checked
		for _, m := range members {
			mirrorArguments(header, marks.Properties[m.Name], m.Value)
		}
	case '"', '0', 't', 'f':
		if httpguts.ValidHeaderFieldName(marks.Header) {
			header.Set("Mcp-Param-"+marks.Header, headerValue(value))
		}
	}
}

// headerValue wraps in base64 a string that a header would not carry as it is.
func headerValue(value jsontext.Value) string {
	if value.Kind() != '"' {
		return string(value)
	}
	text := unquote(value)
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}

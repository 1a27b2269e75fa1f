package http

import (
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/inturn-gateway/inturn/channels"
)

var requestTool = channels.Tool{
	Name:        "http_request",
	Description: "Make an HTTP call to a target. The gateway adds the credential.",
	Fields: channels.Overlay(actionFields, channels.Fields{
		"method": channels.Field("string", "GET, POST, PUT, PATCH, DELETE and so on, in capitals."),
		"path":   channels.Field("string", "The path on the target, starting with /, with any query. Leave it out only where the target is a single endpoint."),
	}),
	Required: []string{"method"},
	Always:   true,
}

var actionFields = channels.Fields{
	"method":      channels.Field("string", "Needed only where the action's patterns leave the method open."),
	"query":       stringMap("Query parameters."),
	"headers":     stringMap("Request headers. Never a credential."),
	"json":        channels.Field("object", "A JSON body, as an object and not a string. Give at most one body."),
	"json_text":   channels.Field("string", "A JSON body that is not an object, such as an array, written out as text."),
	"form":        stringMap("A form body."),
	"body":        channels.Field("string", "A text body, sent as it is."),
	"body_base64": channels.Field("string", "A body that is not text, in base64."),
}

func stringMap(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Type: "string"}, Description: description}
}

package http

import (
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/jsonbody"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// requestBody returns the bytes to send, and the type that their field implies, if any.
func requestBody(req *api.Request, limit int) (body []byte, contentType string, err error) {
	isJSON := len(req.JSON) > 0 && req.JSON.Kind() != 'n'
	switch {
	case yamlfile.Count(isJSON, req.Form != nil, req.Body != "", len(req.BodyBase64) > 0) > 1:
		return nil, "", channels.BadRequest("the request has more than one body; keep one of json, form, body and body_base64")
	case isJSON:
		body, contentType = req.JSON, jsonType
	case req.Form != nil:
		body, contentType = []byte(encodeForm(req.Form)), formType
	case req.Body != "":
		body = []byte(req.Body)
	default:
		body = req.BodyBase64
	}
	if len(body) > limit {
		return nil, "", api.Errorf(http.StatusRequestEntityTooLarge,
			"the body is over the limit of %d KiB; send less, or have the operator raise the target's max_body", limit>>10)
	}
	if isJSON {
		err = jsonbody.Check(body)
	}
	return body, contentType, err
}

func encodeForm(fields map[string]string) string {
	values := make(url.Values, len(fields))
	for name, value := range fields {
		values.Set(name, value)
	}
	return values.Encode()
}

// checkTicketField sees that the ticket number can be added to the body, and that the agent has
// not chosen one.
func checkTicketField(body jsontext.Value, field string) error {
	if body.Kind() != '{' {
		return channels.BadRequest("the body must be a JSON object, to which the ticket number is added as %q; "+
			"give json an object, not a string that holds one", field)
	}
	if err := jsonbody.Check(body); err != nil {
		return err
	}
	all, err := jsonbody.Members(body)
	for _, m := range all {
		if pattern.FoldCase(m.Name) == pattern.FoldCase(field) {
			return channels.BadRequest("the gateway puts the ticket number in %q; remove that member from the body", field)
		}
	}
	return err
}

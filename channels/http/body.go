package http

import (
	"bytes"
	"errors"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// requestBody returns the bytes to send, and the type that their field implies, if any.
func requestBody(req *api.Request) (body []byte, contentType string, err error) {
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
	if len(body) > api.MaxBodyBytes {
		return nil, "", channels.TooLarge("the body is", api.MaxBodyBytes)
	}
	if isJSON {
		err = checkJSON(body)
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

// checkJSON accepts one JSON value that repeats no member and is not nested too deeply.
func checkJSON(body jsontext.Value) error {
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= api.MaxJSONDepth && body.IsValid() {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return channels.BadRequest("the body is not valid JSON (%.300v); correct it", err)
		}
		switch depth := decoder.StackDepth(); {
		case depth > api.MaxJSONDepth:
			return channels.BadRequest("the JSON body is nested more than %d deep; flatten it", api.MaxJSONDepth)
		case depth > 0:
		case len(bytes.Trim(decoder.UnreadBuffer(), " \t\r\n")) > 0:
			return channels.BadRequest("the body goes on after its JSON value; send one value")
		default:
			return nil
		}
	}
}

type member struct {
	name  string
	value jsontext.Value
}

var errNotObject = errors.New("not a JSON object")

// members lists the members of an object that checkJSON has accepted.
func members(object jsontext.Value) ([]member, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, errNotObject
	}
	var all []member
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		all = append(all, member{name, object[end-len(value) : end]})
	}
	return all, nil
}

// checkTicketField sees that the ticket number can be added to the body, and that the agent has
// not chosen one.
func checkTicketField(body jsontext.Value, field string) error {
	if body.Kind() != '{' {
		return channels.BadRequest("the body must be a JSON object, to which the ticket number is added as %q; "+
			"give json an object, not a string that holds one", field)
	}
	if err := checkJSON(body); err != nil {
		return err
	}
	all, err := members(body)
	for _, m := range all {
		if pattern.FoldCase(m.name) == pattern.FoldCase(field) {
			return channels.BadRequest("the gateway puts the ticket number in %q; remove that member from the body", field)
		}
	}
	return err
}

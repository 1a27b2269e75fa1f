// Package jsonbody checks the JSON in a call, and reads from it the fields that lanes are named after.
package jsonbody

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Check accepts one JSON value that repeats no member and is not nested too deeply.
func Check(body jsontext.Value) error {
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

// Member is one member of an object.
type Member struct {
	Name  string
	Value jsontext.Value
}

var errNotObject = errors.New("not a JSON object")

// Members lists the members of an object that Check has accepted.
func Members(object jsontext.Value) ([]Member, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, errNotObject
	}
	var all []Member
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
		all = append(all, Member{name, object[end-len(value) : end]})
	}
	return all, nil
}

// Field is what a body holds under one name.
type Field struct {
	Count int    // under any spelling that a server might take for the name
	Value string // under the name itself, if that is a string or a whole number
}

// Find looks up a path of names, such as customer.id, in an object that Check has accepted.
func Find(object jsontext.Value, path string) (found Field) {
	name, rest, deeper := strings.Cut(path, ".")
	all, _ := Members(object) // anything but an object has none
	spellings := 0
	for _, m := range all {
		if pattern.FoldCase(m.Name) == pattern.FoldCase(name) {
			spellings++
		}
		switch {
		case m.Name != name:
		case deeper:
			found = Find(m.Value, rest)
		default:
			found = Field{1, scalarValue(m.Value)}
		}
	}
	if spellings > 1 {
		found.Count = spellings
	}
	return found
}

// scalarValue returns a string or a whole number. Others, such as 7.0 and 7e0, have many spellings.
func scalarValue(value jsontext.Value) string {
	if value.Kind() == '0' && !bytes.ContainsAny(value, ".eE") {
		return string(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // nothing, unless it is a string
	return string(text)
}

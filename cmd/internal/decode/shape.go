package decode

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
)

// fieldNames lists the JSON names of a struct type's fields, those of embedded structs included.
func fieldNames(t reflect.Type) []string {
	var names []string
	for _, field := range jsonFields(t) {
		names = append(names, jsonName(field))
	}
	return names
}

func jsonFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool {
		return jsonName(field) == "" || jsonName(field) == "-"
	})
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// typeAt returns the type that the value at pointer is decoded into.
func typeAt(t reflect.Type, pointer jsontext.Pointer) reflect.Type {
	t = pointedTo(t)
	for token := range pointer.Tokens() {
		if t.Kind() != reflect.Struct {
			t = pointedTo(t.Elem())
			continue
		}
		for _, field := range jsonFields(t) {
			if jsonName(field) == token {
				t = pointedTo(field.Type)
			}
		}
	}
	return t
}

func pointedTo(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// expected says, in JSON's words, what a Go type is decoded from.
func expected(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[events.Duration]():
		return `a duration with its unit, such as "30s" or "5m"`
	case reflect.TypeFor[time.Time]():
		return `a time such as "2027-01-02T09:00:00Z"`
	case reflect.TypeFor[[]byte]():
		return "a string in base64, with padding"
	}
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map || kind == reflect.Struct:
		return "an object"
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return "a whole number, 0 or more"
	default:
		return "a whole number"
	}
}

// given describes the value that was found. It quotes no string, which might be a secret.
func given(err *json.SemanticError) string {
	switch err.JSONKind {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case 't', 'f':
		return "a boolean"
	case '0':
		if n := len(err.JSONValue); n > 0 && n <= 32 {
			return string(err.JSONValue)
		}
		return "a number"
	}
	if err.Err != nil {
		return "the string given"
	}
	return "a string"
}

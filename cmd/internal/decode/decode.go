// Package decode reads the JSON that callers send, strictly, for every front end. Its errors are
// problems that name the field, the cause and the fix.
package decode

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

var (
	strict        = json.RejectUnknownMembers(true)
	byteOrderMark = []byte("\ufeff")
)

// JSON decodes data into the struct that into points to. It allows a byte order mark, and takes
// blank data for an empty object. Its error is an *api.Problem.
func JSON(data []byte, into any) error {
	if len(data) > api.MaxRequestBytes {
		return TooLarge()
	}
	data = bytes.TrimPrefix(data, byteOrderMark)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	err := json.Unmarshal(data, into, strict)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return brokenJSON(data, syntax)
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		return wrongShape(reflect.TypeOf(into), meaning)
	}
	return api.AsProblem(err)
}

// TooLarge is the refusal of a request that is longer than api.MaxRequestBytes.
func TooLarge() *api.Problem {
	return api.Errorf(http.StatusRequestEntityTooLarge,
		"the request is larger than %d MiB; send less, or send a body that the target's max_body allows through /t/", api.MaxRequestBytes>>20)
}

func brokenJSON(data []byte, err *jsontext.SyntacticError) *api.Problem {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		return refuse("the request is UTF-16; send it as UTF-8")
	}
	before := data[:min(int(err.ByteOffset), len(data))]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1

	const broken = "the request is not valid JSON at line %d, column %d: "
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return refuse("field %.100q is given twice, again at line %d, column %d; keep one", fieldName(err.JSONPointer), line, column)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return refuse(broken+"it ends too early; close every string, object and list", line, column)
	case !utf8.Valid(data):
		return refuse(broken+"%v; send text as UTF-8, and other bytes in body_base64 or stdin_base64", line, column, err.Err)
	default:
		return refuse(broken+"%v; send one JSON object, with names and strings in double quotes", line, column, err.Err)
	}
}

func wrongShape(root reflect.Type, err *json.SemanticError) *api.Problem {
	field := fieldName(err.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return refuse("unknown field %.100q; %s", field, suggest.Fix(err.JSONPointer.LastToken(), fieldNames(typeAt(root, err.JSONPointer.Parent()))))
	case field == "":
		return refuse("the request must be a JSON object, not %s", given(err))
	default:
		return refuse("field %.100q must be %s, not %s", field, expected(err.GoType), given(err))
	}
}

// fieldName writes a pointer as the documentation does: headers.Accept.
func fieldName(pointer jsontext.Pointer) string {
	var name strings.Builder
	for token := range pointer.Tokens() {
		name.WriteString("." + token)
	}
	return strings.TrimPrefix(name.String(), ".")
}

func refuse(format string, args ...any) *api.Problem {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

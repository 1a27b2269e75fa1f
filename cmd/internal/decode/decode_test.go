package decode_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/lanes/api"
)

type input struct {
	api.Request
	Ranges []api.Range `json:"ranges"`
}

func TestAccepts(t *testing.T) {
	for data, want := range map[string]api.Request{
		"":       {},
		" \r\n":  {},
		"\ufeff": {},
		"\ufeff\r\n{\r\n\"target\": \"docs\"\r\n}\r\n": {Target: "docs"},
		`{"json": {"b": 1.0,  "a":9007199254740993}}`:  {JSON: []byte(`{"b": 1.0,  "a":9007199254740993}`)},
	} {
		var got api.Request
		if err := decode.JSON([]byte(data), &got); err != nil {
			t.Errorf("%q: %v", data, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", data, diff)
		}
	}
}

func TestRefuses(t *testing.T) {
	for data, want := range map[string]string{
		`{"taget": "docs"}`:           `unknown field "taget"; did you mean "target"?`,
		`{"METHOD": "GET"}`:           `unknown field "METHOD"; did you mean "method"?`,
		`{"ranges": [{"until": 3}]}`:  `unknown field "ranges.0.until"; use one of from, to, reason`,
		`{"\u001b[2K": 1}`:            `unknown field "\x1b[2K"`,
		`{"params": {"id": 7}}`:       `field "params.id" must be a string, not a number`,
		`{"body": {"a": 1}}`:          `field "body" must be a string, not an object`,
		`{"after": "a:1"}`:            `field "after" must be a list, not a string`,
		`{"read": "yes"}`:             `field "read" must be true or false, not a string`,
		`{"timeout": 30}`:             `field "timeout" must be a duration with its unit, such as "30s" or "5m", not a number`,
		`{"timeout": "30"}`:           `field "timeout" must be a duration with its unit, such as "30s" or "5m", not the string given`,
		`{"body_base64": "?"}`:        `field "body_base64" must be a string in base64`,
		`{"ranges": [{"from": -1}]}`:  `field "ranges.0.from" must be a whole number, 0 or more, not -1`,
		`[]`:                          `the request must be a JSON object, not a list`,
		"{\n  \"path\": \"é\" 1\n}":   `not valid JSON at line 2, column 15`,
		`{"path": "/a"`:               `it ends too early`,
		`{} {}`:                       `not valid JSON at line 1, column 4`,
		`{"path": "/a", "path": "/"}`: `field "path" is given twice`,
		"{\"body\": \"\xff\"}":        `other bytes in body_base64`,
		"\xff\xfe{\x00}\x00":          `UTF-16`,
	} {
		err := decode.JSON([]byte(data), new(input))
		if err == nil || api.AsProblem(err).Status != 400 || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a 400 with %s", data, err, want)
		}
	}
	if err := decode.JSON(make([]byte, api.MaxRequestBytes+1), new(input)); api.AsProblem(err).Status != 413 {
		t.Errorf("an oversized request: got %v, want a 413", err)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"target":"docs","params":{"a":"b"},"ranges":[{"from":1,"x":2}],"timeout":"1s"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := decode.JSON(data, new(input)); err != nil && api.AsProblem(err).Status >= 500 {
			t.Errorf("bad input is blamed on the gateway: %v", err)
		}
	})
}

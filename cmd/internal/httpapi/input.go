package httpapi

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/inturn-gateway/inturn/cmd/internal/decode"
	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// readInput fills an operation's input from the body and the URL. The body is JSON whatever its
// Content-Type says, because curl -d calls it a form.
func (s *server) readInput(op *ops.Operation, who gateway.Caller, r *http.Request) (any, error) {
	input := op.NewInput()
	if op.Body != nil {
		if encoding := r.Header.Get("Content-Encoding"); encoding != "" {
			return nil, api.Errorf(http.StatusUnsupportedMediaType, "the request has Content-Encoding %.50q; send it uncompressed", encoding)
		}
		body, err := s.uploads.Read(who, r)
		if err != nil {
			return nil, err
		}
		if err := decode.JSON(body, input); err != nil {
			return nil, err
		}
	}
	ops.Trace(input, r.Header)
	query, err := readQuery(r, op.Params)
	if err != nil {
		return nil, err
	}
	for _, param := range op.Params {
		if err := bind(param, input, r.PathValue(param.Name)); err != nil {
			return nil, err
		}
		if err := bind(param, input, query[param.Name]...); err != nil {
			return nil, err
		}
	}
	return input, nil
}

// readQuery refuses a parameter that it does not know: a mistyped filter would select everything.
func readQuery(r *http.Request, params []ops.Param) (url.Values, error) {
	if r.URL.RawQuery == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the query cannot be read: %v; percent-encode its values and join them with &", err)
	}
	for name := range query {
		if slices.ContainsFunc(params, func(p ops.Param) bool { return p.Name == name }) {
			continue
		}
		var known []string
		for _, param := range params {
			if !param.Required {
				known = append(known, param.Name)
			}
		}
		return nil, api.Errorf(http.StatusBadRequest, "unknown query parameter %.100q; %s", name, suggest.Fix(name, known))
	}
	return query, nil
}

// bind sets a parameter from the texts that the URL gives for it. An empty text says nothing.
func bind(param ops.Param, input any, texts ...string) error {
	for _, text := range texts {
		if text == "" {
			continue
		}
		parsed, expected, ok := parseParam(param.Type, text)
		if !ok {
			return api.Errorf(http.StatusBadRequest, "parameter %q must be %s, not %.100q", param.Name, expected, text)
		}
		field, value := param.In(input), reflect.ValueOf(parsed).Convert(param.Type)
		if !field.IsZero() && !field.Equal(value) {
			return api.Errorf(http.StatusBadRequest, "%q is given twice, with different values; keep one", param.Name)
		}
		field.Set(value)
	}
	return nil
}

func parseParam(t reflect.Type, text string) (value any, expected string, ok bool) {
	switch {
	case t == reflect.TypeFor[events.Duration]():
		duration, err := events.ParseDuration(text)
		return duration, "a duration with its unit, such as 30s or 5m", err == nil
	case t == reflect.TypeFor[time.Time]():
		moment, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+")) // an offset's plus that was not encoded
		if err != nil {
			moment, err = time.Parse(time.DateOnly, text)
		}
		return moment, "a time such as 2027-01-02T15:04:05Z, or a date", err == nil
	case t.Kind() == reflect.Int:
		number, err := strconv.Atoi(text)
		return number, "a whole number", err == nil
	case t.Kind() == reflect.Bool:
		truth, err := strconv.ParseBool(text)
		return truth, "true or false", err == nil
	default:
		return text, "text in UTF-8", utf8.ValidString(text)
	}
}

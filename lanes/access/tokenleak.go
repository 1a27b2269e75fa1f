package access

import (
	"encoding/base64"
	"maps"
	"reflect"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// WithoutTokens returns a request less the headers that merely carry its caller's token, as a
// client's X-Api-Key does. It refuses one that has a token anywhere else.
func (s Identities) WithoutTokens(who Caller, req *api.Request) (*api.Request, error) {
	clean := req
	for name, value := range req.Headers {
		if who.token != nil && carries(value, *who.token) {
			if clean == req {
				clean = new(*req)
				clean.Headers = maps.Clone(req.Headers)
			}
			delete(clean.Headers, name)
		}
	}
	return clean, s.RefuseTokens(who, struct {
		*api.Request
		Session string          `json:"session"`
		Process *events.Process `json:"process"`
	}{clean, who.Session, who.Process})
}

// carries reports whether a header's value is a token, alone or after the name of a scheme.
func carries(value, token string) bool {
	value = strings.TrimSpace(value)
	scheme, rest, _ := strings.Cut(value, " ")
	if rest = strings.TrimSpace(rest); !strings.EqualFold(scheme, "Basic") {
		return value == token || rest == token
	}
	pair, _ := base64.StdEncoding.DecodeString(rest)
	user, password, _ := strings.Cut(string(pair), ":")
	return user == token || password == token
}

// RefuseTokens refuses a struct that has a token in any of its texts. It looks at every field, so
// that one added later is not forgotten.
func (s Identities) RefuseTokens(who Caller, input any) error {
	search := tokenSearch{known: s.byHash}
	if who.token != nil && len(*who.token) >= shortestOwnToken {
		search.own = *who.token
	}
	if field, found := search.inValue(reflect.ValueOf(input)); found {
		return problem.BadInput("%q holds an inturn token, which is never stored, shown or sent; take it out and try again", field)
	}
	return nil
}

// inValue also returns the JSON name of the outermost field that has the token.
func (s tokenSearch) inValue(v reflect.Value) (field string, found bool) {
	switch v.Kind() {
	case reflect.String:
		return "", s.in(v.String())
	case reflect.Pointer:
		return s.inValue(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if inner, found := s.inValue(v.Field(i)); found {
				if name, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ","); name != "" {
					return name, true
				}
				return inner, true
			}
		}
	case reflect.Map:
		for entry := v.MapRange(); !found && entry.Next(); {
			if _, found = s.inValue(entry.Key()); !found {
				_, found = s.inValue(entry.Value())
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return "", s.in(string(v.Bytes()))
		}
		for i := 0; !found && i < v.Len(); i++ {
			_, found = s.inValue(v.Index(i))
		}
	}
	return "", found
}

package channels

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// withTicket returns a copy of a JSON object whose member of that name is the ticket number. The
// member goes last unless it is there already, and every other byte stays as it is.
func withTicket(body []byte, name string, ticket uint64) ([]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("it does not start with {")
	}
	number := strconv.AppendUint(nil, ticket, 10)
	var member []byte
	end := int(decoder.InputOffset())
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		found := key.String() == name
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end = int(decoder.InputOffset())
		if found {
			return slices.Concat(body[:end-len(value)], number, body[end:]), nil
		}
		member = append(member[:0], ',')
	}
	member, err := jsontext.AppendQuote(member, name)
	return slices.Concat(body[:end], append(member, ':'), number, body[end:]), err
}

package http

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const jsonSpace = " \t\r\n"

// withTicket returns a copy of a JSON object with the ticket number as a further, last member.
// Every other byte stays as it is. Routing has seen that the object is valid and lacks that member.
func withTicket(body []byte, name string, ticket uint64) ([]byte, error) {
	open, closed := bytes.CutSuffix(bytes.TrimRight(body, jsonSpace), []byte("}"))
	if !closed {
		return nil, errors.New("it does not end with }")
	}
	members := bytes.TrimRight(open, jsonSpace)
	out := append(make([]byte, 0, len(body)+len(name)+len(`,"":18446744073709551615`)), members...)
	if !bytes.HasSuffix(members, []byte("{")) {
		out = append(out, ',')
	}
	out, err := jsontext.AppendQuote(out, name)
	out = strconv.AppendUint(append(out, ':'), ticket, 10)
	return append(out, body[len(members):]...), err
}

package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxMessage bounds what is read of one message from a server.
const maxMessage = 32 << 20

var errTooLong = fmt.Errorf("the answer is longer than %d MiB, and was not read", maxMessage>>20)

// lenient reads what servers really write, such as a string that was cut inside a surrogate pair.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// message is a JSON-RPC message from a server. It may hold secrets. Its parts are slices of data.
type message struct {
	data    []byte
	id      jsontext.Value
	method  string
	result  jsontext.Value
	members []member // of the result
	error   jsontext.Value

	irregular bool // it has broken UTF-8 or a repeated name
	tooLong   bool // only the id is known
}

type member struct {
	name  string
	value jsontext.Value
}

// parseMessage checks a message and takes it apart in one pass.
func parseMessage(data []byte) (*message, error) {
	m := &message{data: data}
	if m.parse() == nil {
		return m, nil
	}
	m = &message{data: data, irregular: true}
	return m, m.parse(lenient)
}

func (m *message) parse(options ...jsontext.Options) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(m.data), options...)
	next := func() (jsontext.Value, error) {
		value, err := d.ReadValue()
		end := int(d.InputOffset())
		return m.data[end-len(value) : end : end], err
	}
	return eachName(d, func(name string) error {
		if name == "result" && d.PeekKind() == '{' {
			start := d.InputOffset()
			m.members = nil
			err := eachName(d, func(name string) error {
				value, err := next()
				m.members = append(m.members, member{name, value})
				return err
			})
			m.result = bytes.TrimLeft(m.data[start:d.InputOffset()], ": \t\r\n")
			return err
		}
		value, err := next()
		switch {
		case name == "id":
			m.id = value
		case name == "method":
			m.method = unquote(value)
		case name == "error" && value.Kind() == '{':
			m.error = value
		}
		return err
	})
}

// eachName reads an object. The function reads the value of each member.
func eachName(d *jsontext.Decoder, read func(name string) error) error {
	if open, err := d.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New("it is not a JSON object")
	}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if err := read(token.String()); err != nil {
			return err
		}
	}
}

// answers returns the number of the request that the message answers, or 0.
func (m *message) answers() uint64 {
	if m.method != "" {
		return 0
	}
	id, _ := strconv.ParseUint(string(bytes.Trim(m.id, `"`)), 10, 64)
	return id
}

// get returns a member of the result, or nil. Of two with one name, most programs take the last.
func (m *message) get(name string) (value jsontext.Value) {
	for _, member := range m.members {
		if member.name == name {
			value = member.value
		}
	}
	return value
}

// failure returns why the message has no result.
func (m *message) failure() error {
	switch {
	case m.tooLong:
		return errTooLong
	case m.error != nil:
		e := errorOf(m.error)
		return fmt.Errorf("the server answered with error %d: %w", e.Code, e)
	case m.result == nil:
		return errors.New("the server's answer has neither a result nor an error")
	}
	return nil
}

func errorOf(object jsontext.Value) *jsonrpc.Error {
	var e struct {
		Code    int64  `json:"code"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(object, &e, lenient) // one without a code is of no known kind
	return &jsonrpc.Error{Code: e.Code, Message: e.Message}
}

// appendQuote and unquote replace what is not UTF-8.
func appendQuote(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text)
	return b
}

// unquote gives "" for a value that is not a string.
func unquote(value []byte) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

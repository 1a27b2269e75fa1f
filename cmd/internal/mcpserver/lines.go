package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLine bounds a line. It leaves room above the largest request, so that a tool can refuse that.
const maxLine = mcp.DefaultMaxLineLength

// lenient leaves repeated members and broken UTF-8 to the tool, whose error the model gets to read.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// lines is an MCP connection with a message on each line. It answers a bad line with an error and
// goes on, where the SDK's own would end, and MCP clients do not start a server again.
type lines struct {
	in       *bufio.Reader
	out      io.WriteCloser
	stash    *argumentStash
	messages chan jsonrpc.Message // closed after readErr is set
	readErr  error
	closed   chan struct{}
	closing  sync.Once

	mu   sync.Mutex // also orders the writes
	open map[jsonrpc.ID]openCall
}

// openCall is a request that has not been answered.
type openCall struct {
	placeholder string // of its arguments in the stash, if they are there
	batch       *batch
}

// batch gathers the answers to a list of messages, which protocols before 2025-06-18 allow.
type batch struct {
	missing int
	answers [][]byte
}

func newLines(in io.Reader, out io.WriteCloser, stash *argumentStash) *lines {
	return &lines{
		in: bufio.NewReader(in), out: out, stash: stash,
		messages: make(chan jsonrpc.Message), closed: make(chan struct{}), open: map[jsonrpc.ID]openCall{},
	}
}

// Connect makes lines its own mcp.Transport. It reads in a goroutine, since nothing interrupts a read of stdin.
func (l *lines) Connect(context.Context) (mcp.Connection, error) {
	go func() {
		defer close(l.messages)
		for l.readErr == nil {
			var line []byte
			line, l.readErr = l.readLine()
			for _, message := range l.accept(line) {
				select {
				case l.messages <- message:
				case <-l.closed:
					l.readErr = io.EOF
					return
				}
			}
		}
	}()
	return l, nil
}

// readLine cuts an overlong line, but keeps it longer than the limit so that it is refused.
func (l *lines) readLine() (line []byte, _ error) {
	for {
		part, err := l.in.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// accept returns the messages on a line, and answers anything else on it with an error.
func (l *lines) accept(line []byte) (messages []jsonrpc.Message) {
	overlong := len(line) > maxLine
	value := jsontext.Value(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))))
	var items []jsontext.Value
	var list *batch

	l.mu.Lock()
	defer l.mu.Unlock()
	// A write that fails here fails for the SDK too, which then ends the connection.
	switch {
	case overlong:
		_ = l.answer(nil, rpcError(value, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d MiB; send less", maxLine>>20)))
	case len(value) == 0:
	case !value.IsValid(lenient):
		_ = l.answer(nil, rpcError(nil, jsonrpc.CodeParseError, "the line is not JSON; send each message as one line of UTF-8"))
	case value.Kind() == '[' && json.Unmarshal(value, &items, lenient) == nil && len(items) > 0:
		list = &batch{missing: 1} // until every item is counted
		defer func() { _ = l.answer(list, nil) }()
	default:
		items = append(items, value)
	}
	for _, item := range items {
		switch message, refusal := l.admit(item, list); {
		case refusal == nil:
			messages = append(messages, message)
		case list != nil:
			list.answers = append(list.answers, refusal)
		default:
			_ = l.answer(nil, refusal)
		}
	}
	return messages
}

// admit decodes a message and notes that it awaits an answer, or else returns the answer.
func (l *lines) admit(item jsontext.Value, list *batch) (_ jsonrpc.Message, refusal []byte) {
	rest, placeholder := l.stash.extract(item)
	message, err := jsonrpc.DecodeMessage(rest)
	request, isRequest := message.(*jsonrpc.Request)
	if err != nil {
		refusal = rpcError(rest, jsonrpc.CodeInvalidRequest, fmt.Sprintf("this is not a JSON-RPC message: %.200v", err))
	} else if isRequest && request.IsCall() {
		if _, taken := l.open[request.ID]; !taken {
			l.open[request.ID] = openCall{placeholder, list}
			if list != nil {
				list.missing++
			}
			return message, nil
		}
		refusal = rpcError(nil, jsonrpc.CodeInvalidRequest, "a request with this id is under way; give each its own")
	}
	l.stash.drop(placeholder)
	return message, refusal
}

// rpcError is the answer to a bad message.
func rpcError(message jsontext.Value, code int64, text string) []byte {
	answer, _ := json.Marshal(struct { // valid JSON, text and a number always encode
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Error   jsonrpc.Error  `json:"error"`
	}{"2.0", idOf(message), jsonrpc.Error{Code: code, Message: text}}, lenient)
	return answer
}

// idOf returns a bad message's id if that comes before the damage, and otherwise null.
func idOf(message jsontext.Value) jsontext.Value {
	null := jsontext.Value("null")
	members := jsontext.NewDecoder(bytes.NewBuffer(message), lenient)
	if start, err := members.ReadToken(); err != nil || start.Kind() != '{' {
		return null
	}
	for {
		name, err := members.ReadToken()
		if err != nil || name.Kind() != '"' {
			return null
		}
		isID := name.String() == "id"
		if value, err := members.ReadValue(); err != nil {
			return null
		} else if isID && (value.Kind() == '"' || value.Kind() == '0') {
			return value
		}
	}
}

// answer writes a line, or adds to a batch and writes that once it is whole.
func (l *lines) answer(list *batch, line []byte) error {
	if list != nil {
		if line != nil {
			list.answers = append(list.answers, line)
		}
		if list.missing--; list.missing > 0 || len(list.answers) == 0 {
			return nil
		}
		line = fmt.Appendf(nil, "[%s]", bytes.Join(list.answers, []byte(",")))
	}
	_, err := l.out.Write(append(line, '\n'))
	return err
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, more := <-l.messages:
		if !more {
			return nil, l.readErr
		}
		return message, nil
	case <-l.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var call openCall
	if response, ok := message.(*jsonrpc.Response); ok {
		call = l.open[response.ID]
		delete(l.open, response.ID)
		l.stash.drop(call.placeholder) // still there if the SDK refused the call
	}
	return l.answer(call.batch, line)
}

func (l *lines) Close() (err error) {
	l.closing.Do(func() {
		close(l.closed)
		err = l.out.Close()
	})
	return err
}

func (*lines) SessionID() string { return "" }

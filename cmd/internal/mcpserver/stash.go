package mcpserver

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// largeMessage is the size from which a call's arguments are stashed.
const largeMessage = 4 << 10

// argumentStash holds a large call's arguments while the rest of its message passes through the SDK,
// which decodes all that it is given up to seven times. A call that the SDK refuses leaves its
// arguments here, so a stash that outlasts a request must be told to drop them.
type argumentStash struct {
	held sync.Map // a placeholder → arguments
}

// extract returns a message with a placeholder in place of its arguments. Anything but a large,
// well-formed call of a tool is left as it is, for the SDK to check.
func (s *argumentStash) extract(message []byte) (rest []byte, placeholder string) {
	var call struct {
		Method string `json:"method"`
		Params struct {
			Arguments jsontext.Value `json:"arguments"`
			Rest      jsontext.Value `json:",embed"`
		} `json:"params"`
		Rest jsontext.Value `json:",embed"`
	}
	if len(message) < largeMessage || json.Unmarshal(message, &call) != nil || call.Method != "tools/call" {
		return message, ""
	}
	arguments, placeholder := call.Params.Arguments, strconv.Quote(rand.Text())
	call.Params.Arguments = jsontext.Value(placeholder)
	rest, err := json.Marshal(&call)
	if err != nil {
		return message, ""
	}
	s.held.Store(placeholder, []byte(arguments))
	return rest, placeholder
}

func (s *argumentStash) drop(placeholder string) { s.held.Delete(placeholder) }

// restoreArguments undoes extract once the SDK has decoded a call.
func restoreArguments(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); ok {
			if arguments, held := scopeOf(ctx).stash.held.LoadAndDelete(string(call.Params.Arguments)); held {
				call.Params.Arguments = arguments.([]byte)
			}
		}
		return next(ctx, method, request)
	}
}

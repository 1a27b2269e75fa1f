package mcpserver

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/cmd/internal/httpio"
)

var knownVersions = mcp.SupportedProtocolVersions()

// envelope is what the gateway itself reads of a message over HTTP. The SDK sets up a session for each
// request and decodes its message up to seven times, which costs more than the ticket. So a call of a
// tool that is plainly in order is answered directly, and the SDK gets all else.
type envelope struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		toolCall
		RequestID jsontext.Value `json:"requestId"` // of a cancellation
	} `json:"params"`
}

// toolCall holds the parameters of tools/call.
type toolCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Meta      requestMeta    `json:"_meta"`
}

// requestMeta is what the gateway reads of a request's _meta.
type requestMeta struct {
	Version      string         `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
	// A target's own tools have no arguments for these.
	Key    string   `json:"inturn/key"`
	Reason string   `json:"inturn/reason"`
	After  []string `json:"inturn/after"`
}

// readEnvelope gives the zero envelope for anything but one message in strict JSON.
func readEnvelope(message []byte) (e envelope) {
	if json.Unmarshal(message, &e) != nil {
		return envelope{}
	}
	return e
}

func (e *envelope) isPlainCall(r *http.Request) bool {
	accept, version, meta := r.Header.Get("Accept"), r.Header.Get("Mcp-Protocol-Version"), &e.Params.Meta
	switch media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); {
	case e.JSONRPC != "2.0" || e.Method != "tools/call" || e.ID.Kind() != '"' && e.ID.Kind() != '0' || e.Params.Name == "":
		return false
	case r.Method != http.MethodPost || media != httpio.JSONType || !strings.Contains(accept, httpio.JSONType) || !strings.Contains(accept, httpio.EventStreamType):
		return false
	case version != "" && !slices.Contains(knownVersions, version):
		return false
	case version < statelessVersion:
		return meta.Version == ""
	default:
		return meta.Version == version && meta.Capabilities.Kind() == '{' && r.Header.Get("Mcp-Method") == e.Method && r.Header.Get("Mcp-Name") == e.Params.Name
	}
}

// respond writes the answer to a call: its result, or else its error.
func (e *envelope) respond(w http.ResponseWriter, result members, err error) {
	parts := [][]byte{[]byte(`{"jsonrpc":"2.0","id":`), e.ID}
	if err == nil {
		parts = append(append(parts, []byte(`,"result":`)), result.forVersion(e.Params.Meta.Version, e.Method).parts()...)
	} else {
		parts = append(parts, []byte(`,"error":`), encoded(asRPCError(err)))
	}
	parts = append(parts, []byte("}"))
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	httpio.SetType(w.Header(), httpio.JSONType)
	w.Header()["Content-Length"] = []string{strconv.Itoa(size)}
	for _, part := range parts {
		_, _ = w.Write(part) // a client that goes away cancels nothing
	}
}

func asRPCError(err error) *jsonrpc.Error {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return e
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
}

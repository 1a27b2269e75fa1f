package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/redact"
)

// maxDepth leaves room, below the JSON decoder's limit, for the ticket around a result.
const maxDepth = 9000

// refusals are the errors by which a server says that it did not run a call.
var refusals = []int64{
	jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, sdk.CodeHeaderMismatch,
	sdk.CodeMissingRequiredClientCapabilities, sdk.CodeUnsupportedProtocolVersion, sdk.CodeURLElicitationRequired,
}

// evidenceOf is the table of evidence for MCP. The detail may still hold secrets.
func evidenceOf(m *message) events.Evidence {
	switch err := m.failure(); {
	case m.error != nil && slices.Contains(refusals, errorOf(m.error).Code):
		return events.Evidence{Outcome: events.Failed, Detail: err.Error()}
	case err != nil:
		return events.Evidence{Outcome: events.Unknown, Detail: err.Error()}
	}
	switch kind := unquote(m.get("resultType")); {
	case kind == "input_required":
		return events.Evidence{Outcome: events.Failed, Detail: "the server asked for more input before it would go on, which the gateway does not pass on"}
	case kind != "" && kind != "complete":
		return events.Evidence{Outcome: events.Unknown, Detail: fmt.Sprintf("the server answered with a result of the type %.40q, which does not say that the call has ended", kind)}
	case m.get("isError").Kind() == 't':
		return events.Evidence{Outcome: events.Failed}
	}
	return events.Evidence{Outcome: events.Succeeded}
}

// keep returns what may be stored of an answer: strict JSON of about limit bytes at most, without
// secrets. An answer that is all that already keeps its bytes.
func keep(m *message, secrets *redact.Redactor, limit int) *events.Result {
	name, body := "result", m.result
	if m.error != nil {
		name, body = "error", m.error
	}
	if body == nil || unquote(m.get("resultType")) == "input_required" { // which is not for the agent to see
		return nil
	}
	text, redacted := secrets.Cut(body, len(body), false)
	kept := &events.Result{Payload: m.data, Redacted: redacted}
	if !redacted && !m.irregular && len(m.data) <= limit && !tooDeep(body) {
		return kept
	}
	if clean, ok := rewrite(body, secrets); ok {
		if kept.Payload = fmt.Appendf(nil, `{%q:%s}`, name, clean); len(kept.Payload) <= limit {
			return kept
		}
		if content := (Channel{}).ShowResult(kept).Content; content != nil {
			text = []byte(strings.Join(blocks(content), "\n"))
		}
	}
	// JSON cannot be cut or mended, so the answer becomes text.
	kept.Truncated = true
	kept.Payload = fmt.Appendf(nil, `{"result":{"content":[{"type":"text","text":%s}],"isError":%t}}`,
		quoteWithin(string(text), limit), m.error != nil || m.get("isError").Kind() == 't')
	return kept
}

func tooDeep(value []byte) bool {
	if len(value) < maxDepth || bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) < maxDepth {
		return false
	}
	for d := jsontext.NewDecoder(bytes.NewBuffer(value), lenient); d.StackDepth() < maxDepth; {
		if _, err := d.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// rewrite removes secrets token by token, so that the JSON stays whole. It fails for a repeated name,
// for nesting that is too deep, and for a secret that spans tokens.
func rewrite(value []byte, secrets *redact.Redactor) (_ []byte, ok bool) {
	var out bytes.Buffer
	d, e := jsontext.NewDecoder(bytes.NewBuffer(value), lenient), jsontext.NewEncoder(&out)
	for d.StackDepth() < maxDepth {
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			_, found := secrets.Cut(out.Bytes(), out.Len(), false)
			return bytes.TrimSpace(out.Bytes()), !found
		}
		if kind := token.Kind(); kind == '"' || kind == '0' {
			if text := token.String(); kind == '"' || secrets.String(text) != text {
				token = jsontext.String(strings.ToValidUTF8(secrets.String(text), "\uFFFD"))
			}
		}
		if cmp.Or(err, e.WriteToken(token)) != nil {
			break
		}
	}
	return nil, false
}

// quoteWithin returns as a JSON string as much of text as fits in limit bytes.
func quoteWithin(text string, limit int) []byte {
	for keep := min(len(text), limit); ; {
		quoted := appendQuote(nil, strings.ToValidUTF8(text[:keep], ""))
		if len(quoted) <= limit || keep == 0 {
			return quoted
		}
		keep = keep * limit / len(quoted)
	}
}

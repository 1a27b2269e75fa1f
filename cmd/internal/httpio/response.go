// Package httpio holds what the HTTP API, the proxy, MCP and the review page share: identifying a
// caller, reading a body within limits, and writing JSON and problems.
package httpio

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Media types.
const (
	EventStreamType = "text/event-stream"
	JSONType        = "application/json"
	ProblemType     = "application/problem+json"

	// maxPooledBuffer keeps one long page from pinning its memory.
	maxPooledBuffer = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var noSniff, noStore = []string{"nosniff"}, []string{"no-store"}

// WriteProblem answers with err as application/problem+json.
func WriteProblem(w http.ResponseWriter, err error) {
	problem := api.AsProblem(err)
	AddAdvice(w.Header(), problem.Status)
	_ = WriteJSON(w, problem.Status, ProblemType, problem) // strings and a number always encode
}

// AddAdvice adds the header that says what to do about a status.
func AddAdvice(header http.Header, status int) {
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="inturn"`)
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
}

// WriteJSON answers with a value. It writes nothing if it returns an error.
func WriteJSON(w http.ResponseWriter, status int, mediaType string, value any) error {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	if err := ops.Encode(buffer, value); err != nil {
		return err
	}
	buffer.WriteByte('\n')
	Write(w, status, mediaType, buffer.Bytes())
	if buffer.Cap() <= maxPooledBuffer {
		buffers.Put(buffer)
	}
	return nil
}

// Write answers with a whole body.
func Write(w http.ResponseWriter, status int, mediaType string, body []byte) {
	SetType(w.Header(), mediaType)
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that goes away cancels nothing
}

// SetType sets the media type, and forbids guessing another and caching.
func SetType(header http.Header, mediaType string) {
	header["Content-Type"] = []string{mediaType}
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
}

// Flush reports whether all that was written has left for the client.
func Flush(w http.ResponseWriter) bool { return http.NewResponseController(w).Flush() == nil }

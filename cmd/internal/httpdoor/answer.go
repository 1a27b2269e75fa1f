package httpdoor

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"

	// maxPooledBuffer keeps one long page from pinning its memory.
	maxPooledBuffer = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var noSniff, noStore = []string{"nosniff"}, []string{"no-store"}

// WriteProblem answers with err as application/problem+json.
func WriteProblem(w http.ResponseWriter, err error) {
	problem := api.AsProblem(err)
	writeProblem(w, problem.Status, problem)
}

func writeProblem(w http.ResponseWriter, status int, problem any) {
	adviseOn(w.Header(), status)
	_ = writeJSON(w, status, problemType, problem) // strings and a number always encode
}

// adviseOn adds the header that says what to do about a status.
func adviseOn(header http.Header, status int) {
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="inturn"`)
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
}

// writeJSON writes nothing if it returns an error.
func writeJSON(w http.ResponseWriter, status int, mediaType string, value any) error {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	if err := ops.Encode(buffer, value); err != nil {
		return err
	}
	buffer.WriteByte('\n')
	write(w, status, mediaType, buffer.Bytes())
	if buffer.Cap() <= maxPooledBuffer {
		buffers.Put(buffer)
	}
	return nil
}

func write(w http.ResponseWriter, status int, mediaType string, body []byte) {
	setType(w.Header(), mediaType)
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that goes away cancels nothing
}

func setType(header http.Header, mediaType string) {
	header["Content-Type"] = []string{mediaType}
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
}

// flush reports whether all that was written has left for the client.
func flush(w http.ResponseWriter) bool { return http.NewResponseController(w).Flush() == nil }

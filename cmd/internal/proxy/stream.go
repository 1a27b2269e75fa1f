package proxy

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// A download's buffer takes all that its sender writes at once, so that the two work side by side.
const watchBuffer, downloadBuffer = 32 << 10, 256 << 10

// writeStream passes an answer on as it arrives. If it breaks off, so does the connection, since no
// client may take a part for the whole.
func writeStream(w http.ResponseWriter, r *http.Request, head *api.Result, body io.ReadCloser, rewriter addressRewriter) {
	defer body.Close()
	defer context.AfterFunc(r.Context(), func() { body.Close() })()
	setHeaders(w.Header(), head, rewriter)
	w.Header().Set("X-Accel-Buffering", "no")
	out, room := &streamWriter{w: w, left: -1}, watchBuffer
	if length, err := strconv.ParseInt(head.Headers["Content-Length"], 10, 64); err == nil {
		w.Header().Set("Content-Length", head.Headers["Content-Length"])
		out.left, room = length, downloadBuffer
	}
	w.WriteHeader(head.Status)
	_, err := out.Write(nil) // a watch may say nothing for a long time
	if err == nil {
		_, err = io.CopyBuffer(out, body, make([]byte, room))
	}
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(out.last) // a client that goes away cancels nothing
}

// streamWriter sends each write at once. Of a body with a known length it keeps the last byte, with
// which the client would have its answer before the outcome is on disk.
type streamWriter struct {
	w    http.ResponseWriter
	left int64 // negative if the length is not known
	last []byte
}

func (s *streamWriter) Write(p []byte) (int, error) {
	n := len(p)
	if s.left -= int64(n); s.left == 0 && n > 0 {
		p, s.last = p[:n-1], []byte{p[n-1]}
	}
	if _, err := s.w.Write(p); err != nil {
		return 0, err
	}
	return n, http.NewResponseController(s.w).Flush()
}

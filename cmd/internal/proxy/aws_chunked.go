package proxy

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// withoutAWSChunks returns the content of an upload that an AWS client has framed as aws-chunked, and
// turns the checksum in its trailer into a header. The gateway signs a call as a whole, and a card
// shows what is stored. Any other body is returned as it is.
func withoutAWSChunks(r *http.Request, headers map[string]string, body []byte) ([]byte, error) {
	if _, signed := awsSigner(r); !signed || !strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING-") {
		return body, nil
	}
	content, trailer, ok := joinChunks(body)
	if !ok || strconv.Itoa(len(content)) != r.Header.Get("X-Amz-Decoded-Content-Length") {
		return nil, api.Errorf(http.StatusBadRequest, "the aws-chunked body is malformed, or not as long as X-Amz-Decoded-Content-Length says; send it again")
	}
	for _, name := range []string{"Content-Encoding", "X-Amz-Decoded-Content-Length", "X-Amz-Trailer"} {
		delete(headers, name)
	}
	if codings := slices.DeleteFunc(listed(r.Header, "Content-Encoding"), equalFold("aws-chunked")); len(codings) > 0 {
		headers["Content-Encoding"] = strings.Join(codings, ", ")
	}
	for line := range strings.Lines(string(trailer)) {
		name, value, _ := strings.Cut(line, ":")
		if name = http.CanonicalHeaderKey(name); strings.HasPrefix(name, "X-Amz-Checksum-") {
			headers[name] = strings.ToValidUTF8(strings.TrimSpace(value), "?")
		}
	}
	return content, nil
}

// joinChunks reads chunks of the form "SIZE[;chunk-signature=…]\r\nDATA\r\n" up to an empty one. It overwrites body.
func joinChunks(body []byte) (content, trailer []byte, ok bool) {
	lineEnd := []byte("\r\n")
	for content = body[:0]; ; {
		line, rest, found := bytes.Cut(body, lineEnd)
		line, _, _ = bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(line), 16, 31)
		switch {
		case !found || err != nil || size > uint64(len(rest)):
			return nil, nil, false
		case size == 0:
			return content, rest, true
		}
		if body, found = bytes.CutPrefix(rest[size:], lineEnd); !found {
			return nil, nil, false
		}
		content = append(content, rest[:size]...)
	}
}

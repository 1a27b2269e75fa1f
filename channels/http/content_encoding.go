package http

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels/capture"
)

// maxCodings bounds the codings that are undone on one body.
const maxCodings = 2

// contentCodings lists the codings of a body in the order in which they were applied.
func contentCodings(header http.Header) []string {
	var codings []string
	for _, list := range header["Content-Encoding"] {
		for coding := range strings.SplitSeq(list, ",") {
			if coding = strings.ToLower(strings.TrimSpace(coding)); coding != "" && coding != "identity" {
				codings = append(codings, coding)
			}
		}
	}
	return codings
}

// decode undoes the codings of a body, and stops soon after room bytes however far it inflates.
func decode(body capture.Stream, codings []string, room int) (capture.Stream, error) {
	if len(codings) > maxCodings {
		err := errors.New("it has too many content encodings")
		return capture.Stream{Err: err}, err
	}
	for _, coding := range slices.Backward(codings) {
		r, err := decoder(coding, bufio.NewReader(bytes.NewReader(body.Data)))
		if err != nil {
			return capture.Stream{Err: err}, err
		}
		content := capture.Read(io.LimitReader(r, int64(room)+1), room, -1)
		content.Dropped = content.Dropped || body.Dropped
		content.Err = errors.Join(body.Err, content.Err)
		body = content
	}
	return body, nil
}

// decodable reports whether all the codings can be undone.
func decodable(codings []string) bool {
	return len(codings) <= maxCodings && !slices.ContainsFunc(codings, func(c string) bool { return c != "gzip" && c != "x-gzip" && c != "deflate" })
}

func decoder(coding string, r *bufio.Reader) (io.Reader, error) {
	switch coding {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "deflate":
		// The name means zlib (RFC 1950), yet some servers leave out its two-byte header.
		if head, _ := r.Peek(2); len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(r)
		}
		return flate.NewReader(r), nil
	default:
		return nil, fmt.Errorf("its Content-Encoding is %s, and only gzip and deflate can be decoded", coding)
	}
}

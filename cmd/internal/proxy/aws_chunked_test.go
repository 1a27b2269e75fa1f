package proxy

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
)

// Any content comes out of its chunks as it went in, and no other body gives more than it holds.
func FuzzJoinChunks(f *testing.F) {
	f.Add([]byte("5\r\nhello\r\n0\r\n\r\n"), uint8(3))
	f.Add([]byte("7fffffff;a\r\n"), uint8(0))
	f.Fuzz(func(t *testing.T, content []byte, size uint8) {
		var body []byte
		for chunk := range slices.Chunk(content, int(size)+1) {
			body = fmt.Appendf(body, "%x;chunk-signature=0\r\n%s\r\n", len(chunk), chunk)
		}
		got, trailer, ok := joinChunks(append(body, "0\r\nend"...))
		if !ok || !bytes.Equal(got, content) || string(trailer) != "end" {
			t.Errorf("got %q with the trailer %q", got, trailer)
		}
		if got, trailer, _ := joinChunks(bytes.Clone(content)); len(got)+len(trailer) > len(content) {
			t.Errorf("as a body, it gives %q and %q", got, trailer)
		}
	})
}

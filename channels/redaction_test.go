package channels

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
)

func answered(t *testing.T, coding string, body []byte) events.Evidence {
	web := answering(t, target.Answer{Header: http.Header{"Content-Encoding": {coding}}, Body: body})
	f := newFixture(t, "url: "+web.URL+", credential: {bearer: {vault: token}}", "limits: {result_bytes: 1024}")
	return f.send(f.write())
}

func TestSecretAcrossTheCut(t *testing.T) {
	for _, inside := range []int{1, 5, len(token) - 1} {
		padding := strings.Repeat(".", 1024-inside)
		result := answered(t, "identity", []byte(padding+token+"tail")).Result
		wantEqual(t, "body", string(result.Body), padding+"[redacted]"[:min(inside, 10)])
		wantEqual(t, "truncated", result.Truncated, true)
	}
}

func TestSecretInsideContentEncoding(t *testing.T) {
	for _, c := range []struct {
		coding string
		writer func(io.Writer) io.WriteCloser
	}{
		{"GZIP", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return must(flate.NewWriter(w, flate.BestSpeed)) }},
	} {
		encode := func(text string) []byte {
			var encoded bytes.Buffer
			w := c.writer(&encoded)
			fmt.Fprint(w, text)
			check(w.Close())
			return encoded.Bytes()
		}
		padding := strings.Repeat(".", 500)
		for text, want := range map[string]events.Result{
			"harmless":                          {Body: encode("harmless"), Headers: map[string]string{"Content-Encoding": c.coding}},
			padding + token:                     {Body: []byte(padding + "[redacted]")},
			strings.Repeat(padding, 99) + token: {Body: bytes.Repeat([]byte("."), 1024), Truncated: true},
		} {
			got := answered(t, c.coding, encode(text)).Result
			wantEqual(t, "body", got.Body, want.Body)
			wantEqual(t, "truncated", got.Truncated, want.Truncated)
			wantEqual(t, "coding", got.Headers["Content-Encoding"], want.Headers["Content-Encoding"])
		}
	}
}

func TestUnsearchableBodyIsLeftOut(t *testing.T) {
	for _, coding := range []string{"br", "gzip", "gzip, gzip, gzip"} {
		e := answered(t, coding, []byte("bytes that may hide a secret"))
		wantSent(t, e, events.Succeeded, "could not be searched")
		wantEqual(t, "body", e.Result.Body, nil)
		wantEqual(t, "truncated", e.Result.Truncated, true)
	}
}

func TestSecretInErrorText(t *testing.T) {
	f := newFixture(t, "credential: {bearer: {vault: token}}, url: "+serving(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, token+"\r\n\r\n")
	}))
	wantSent(t, f.send(f.write()), events.Unknown, `malformed HTTP response "[redacted]"`)
}

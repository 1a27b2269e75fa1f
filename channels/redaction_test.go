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

// answeredRaw sends a write to a target that answers with text, whether or not it is HTTP.
func answeredRaw(t *testing.T, secret, text string) events.Evidence {
	f := newFixture(t, "credential: {bearer: {vault: token}}, url: "+serving(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, text)
	}))
	f.vault.Store("token", secret)
	return f.send(f.write())
}

func TestSecretInErrorText(t *testing.T) {
	e := answeredRaw(t, token, token+"\r\n\r\n")
	wantSent(t, e, events.Unknown, `sent, but the answer could not be read as HTTP: malformed HTTP response "[redacted]"`)
}

func TestSecretWhoseCaseIsChanged(t *testing.T) {
	const secret = "ghp_AbCdEf123456"
	e := answeredRaw(t, secret, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Encoding: "+secret+"\r\nX-"+secret+": 1\r\n\r\na")
	wantSent(t, e, events.Succeeded, "its Content-Encoding is [redacted],")
	wantEqual(t, "headers", e.Result.Headers, map[string]string{"X-[redacted]": "1"})
}

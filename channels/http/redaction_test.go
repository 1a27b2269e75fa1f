package http_test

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
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
)

func answered(t *testing.T, coding string, body []byte) events.Evidence {
	web := channeltest.Answering(t, target.Answer{Header: http.Header{"Content-Encoding": {coding}}, Body: body})
	f := channeltest.New(t, "url: "+web.URL+", credential: {bearer: {vault: token}}", "limits: {result_bytes: 1024}")
	return f.Attempt(f.Write())
}

func TestSecretAcrossTheCut(t *testing.T) {
	for _, inside := range []int{1, 5, len(channeltest.Token) - 1} {
		padding := strings.Repeat(".", 1024-inside)
		result := answered(t, "identity", []byte(padding+channeltest.Token+"tail")).Result
		channeltest.WantEqual(t, "body", string(result.Body), padding+"[redacted]"[:min(inside, 10)])
		channeltest.WantEqual(t, "truncated", result.Truncated, true)
	}
}

func TestSecretInsideContentEncoding(t *testing.T) {
	for _, c := range []struct {
		coding string
		writer func(io.Writer) io.WriteCloser
	}{
		{"GZIP", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return channeltest.Must(flate.NewWriter(w, flate.BestSpeed)) }},
	} {
		encode := func(text string) []byte {
			var encoded bytes.Buffer
			w := c.writer(&encoded)
			fmt.Fprint(w, text)
			channeltest.Check(w.Close())
			return encoded.Bytes()
		}
		padding := strings.Repeat(".", 500)
		for text, want := range map[string]events.Result{
			"harmless":                  {Body: encode("harmless"), Headers: map[string]string{"Content-Encoding": c.coding}},
			padding + channeltest.Token: {Body: []byte(padding + "[redacted]")},
			strings.Repeat(padding, 99) + channeltest.Token: {Body: bytes.Repeat([]byte("."), 1024), Truncated: true},
		} {
			got := answered(t, c.coding, encode(text)).Result
			channeltest.WantEqual(t, "body", got.Body, want.Body)
			channeltest.WantEqual(t, "truncated", got.Truncated, want.Truncated)
			channeltest.WantEqual(t, "coding", got.Headers["Content-Encoding"], want.Headers["Content-Encoding"])
		}
	}
}

func TestUnsearchableBodyIsLeftOut(t *testing.T) {
	for _, coding := range []string{"br", "gzip", "gzip, gzip, gzip"} {
		e := answered(t, coding, []byte("bytes that may hide a secret"))
		channeltest.WantSent(t, e, events.Succeeded, "could not be searched")
		channeltest.WantEqual(t, "body", e.Result.Body, nil)
		channeltest.WantEqual(t, "truncated", e.Result.Truncated, true)
	}
}

// answeredRaw sends a write to a target that answers with text, whether or not it is HTTP.
func answeredRaw(t *testing.T, secret, text string) events.Evidence {
	f := channeltest.New(t, "credential: {bearer: {vault: token}}, url: "+channeltest.Serving(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, text)
	}))
	f.Vault.Store("token", secret)
	return f.Attempt(f.Write())
}

func TestSecretInErrorText(t *testing.T) {
	e := answeredRaw(t, channeltest.Token, channeltest.Token+"\r\n\r\n")
	channeltest.WantSent(t, e, events.Unknown, `sent, but the answer could not be read as HTTP: malformed HTTP response "[redacted]"`)
}

func TestSecretWhoseCaseIsChanged(t *testing.T) {
	const secret = "ghp_AbCdEf123456"
	e := answeredRaw(t, secret, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Encoding: "+secret+"\r\nX-"+secret+": 1\r\n\r\na")
	channeltest.WantSent(t, e, events.Succeeded, "its Content-Encoding is [redacted],")
	channeltest.WantEqual(t, "headers", e.Result.Headers, map[string]string{"X-[redacted]": "1"})
}

package proxy_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
)

func TestAnS3ObjectKeepsItsContentEncoding(t *testing.T) {
	noise := make([]byte, 700<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	text, objects := hex.EncodeToString(noise), map[string][]byte{}
	for name, content := range map[string]string{"/long": text, "/long-once-decoded": strings.Repeat("a", 1<<20), "/secret": text + feedSecret + text} {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = io.WriteString(w, content) // to memory
		w.Close()
		objects[name] = packed.Bytes()
	}
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Length", strconv.Itoa(len(objects[r.URL.Path])))
		_, _ = w.Write(objects[r.URL.Path])
	}))
	t.Cleanup(bucket.Close)
	g := st.New(t, "limits: {result_bytes: 64KiB}")
	t.Setenv("FEED_TOKEN", feedSecret)
	editConfig(t, g, "targets:\n", fmt.Sprintf("targets:\n  feed: {url: %q, credential: {aws: %s}}\n", bucket.URL,
		"{region: r, service: s3, access_key_id: {env: FEED_TOKEN}, secret_access_key: {env: FEED_TOKEN}}"),
		"actions:\n", "actions:\n  look: {target: feed, match: GET /, read: true, approval: allow}\n")
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}

	for name, want := range objects {
		response := open(t, g, name)
		got, err := io.ReadAll(response.Body)
		response.Body.Close()
		if name != "/secret" {
			if err != nil || !bytes.Equal(got, want) || response.Header.Get("Content-Encoding") != "gzip" {
				t.Errorf("%s: got %d of %d bytes, %v, %v", name, len(got), len(want), response.Header, err)
			}
		} else if ticket := ticketOf(g, response.Header, "30s"); err == nil || len(got) >= len(want)/2 || !strings.Contains(ticket.Detail, "holds a secret") {
			t.Errorf("%s: got %d of %d bytes, %v; the ticket says %q", name, len(got), len(want), err, ticket.Detail)
		}
	}
}

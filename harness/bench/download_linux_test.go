package bench

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
)

// largeBuffers gives a reverse proxy buffers as large as the gateway's.
type largeBuffers struct{}

func (largeBuffers) Get() []byte { return make([]byte, 256<<10) }
func (largeBuffers) Put([]byte)  {}

// BenchmarkDownload fetches 1 GB of random bytes straight from a target, through a proxy that only
// copies, and through /t/ with a secret to look for. The client saves them to a file, checks their
// SHA-256, or drops them.
func BenchmarkDownload(b *testing.B) {
	const blocks = 1000
	block := make([]byte, 1_000_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(block) // it never fails
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(blocks*len(block)))
		for range blocks {
			_, _ = w.Write(block) // the client notices
		}
	}))
	defer files.Close()
	bare := httptest.NewServer(&httputil.ReverseProxy{BufferPool: largeBuffers{}, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", files.Listener.Addr().String()
	}})
	defer bare.Close()
	file, err := os.Create(filepath.Join(b.TempDir(), "download"))
	check(b, err)
	defer file.Close()
	for name, sink := range map[string]io.Writer{"saved": file, "checked": sha256.New(), "dropped": io.Discard} {
		b.Run(name, func(b *testing.B) {
			gw := rigtest.Start(b, rig.Options{Env: []string{"FILES_TOKEN=a-secret-of-some-32-characters-0"}, Config: fmt.Sprintf(`
targets: {files: {url: %q, credential: {bearer: {env: FILES_TOKEN}}}}
actions: {get: {target: files, match: GET /, read: true, approval: allow}}
`, files.URL)})
			seconds := func(url string) float64 {
				_, err := file.Seek(0, io.SeekStart)
				check(b, errors.Join(err, file.Truncate(0)))
				began := time.Now()
				request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
				check(b, err)
				request.Header.Set("Authorization", "Bearer "+gw.Token(rig.AgentA))
				response, err := http.DefaultTransport.RoundTrip(request)
				check(b, err)
				defer response.Body.Close()
				n, err := io.Copy(sink, response.Body)
				check(b, wantCount("bytes", int(n), blocks*len(block), err))
				return time.Since(began).Seconds()
			}
			before := usageOf(b, gw.PID()).VmRSS
			var direct, copied, through float64
			for b.Loop() {
				direct, copied, through = direct+seconds(files.URL), copied+seconds(bare.URL), through+seconds(gw.URL+"/t/files/big")
			}
			b.ReportMetric(float64(b.N*blocks)/direct, "direct-MB/s")
			b.ReportMetric(float64(b.N*blocks)/copied, "bare-proxy-MB/s")
			b.ReportMetric(float64(b.N*blocks)/through, "through-MB/s")
			b.ReportMetric(float64(usageOf(b, gw.PID()).VmHWM-before)/megabyte, "extra-MB")
		})
	}
}

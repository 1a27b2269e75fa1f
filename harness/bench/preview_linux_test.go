package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// BenchmarkPreviews times a call whose action has no preview, and an allowed one whose action has a
// preview and a check that it does not need. The two take turns on one gateway.
func BenchmarkPreviews(b *testing.B) {
	web, err := target.StartHTTP()
	check(b, err)
	b.Cleanup(web.Close)
	gateway := rigtest.Start(b, rig.Options{Config: fmt.Sprintf(`
targets:
  docs: {url: %q}
actions:
  plain: {target: docs, match: PUT /plain, lane: plain, approval: allow}
  unneeded: {target: docs, match: PUT /unneeded, lane: unneeded, approval: allow,
    preview: {get: /unneeded}, check: {get: "/unneeded?ticket={ref}", applied: answer.status == 200}}
`, web.URL)})
	took := map[string][]time.Duration{}
	for b.Loop() {
		for _, action := range []string{"plain", "unneeded"} {
			start, request := time.Now(), &api.Request{Target: "docs", Method: http.MethodPut, Path: "/" + action, Body: usual.body}
			check(b, succeeded(gateway.Client(rig.AgentA).Submit(b.Context(), request, client.SubmitOptions{Wait: time.Minute})))
			took[action] = append(took[action], time.Since(start))
		}
	}
	for action, times := range took {
		b.ReportMetric(float64(median(times)), action+"-ns")
	}
}

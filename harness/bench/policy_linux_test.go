package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// BenchmarkConditions times a call with 20 conditions and a budget, and one without. The two take
// turns on one gateway, so that both meet the same machine.
func BenchmarkConditions(b *testing.B) {
	web, err := target.StartHTTP()
	check(b, err)
	b.Cleanup(web.Close)
	conditions := []string{`{when: "json.amount < 5000", approval: allow}`, `{when: 'now.getHours("Europe/Berlin") > 24', approval: deny}`}
	for i := len(conditions); i < 20; i++ {
		conditions = append(conditions, fmt.Sprintf(`{when: "json.amount > %d && json.customer == 'cus_%[1]d'", quorum: 2}`, i))
	}
	gateway := rigtest.Start(b, rig.Options{Config: fmt.Sprintf(`
targets:
  shop: {url: %q}
actions:
  plain: {target: shop, match: POST /plain, lane: plain, approval: allow}
  guarded: {target: shop, match: POST /guarded, lane: guarded, conditions: [%s], budgets: [{sum: json.amount, max: 1000000000000, per: 24h}]}
`, web.URL, strings.Join(conditions, ", "))})
	body := fmt.Appendf(nil, `{"amount":4999,"customer":"cus_4711","note":%q}`, text(usualBytes-50))
	took := map[string][]time.Duration{}
	for b.Loop() {
		for _, action := range []string{"plain", "guarded"} {
			start, request := time.Now(), &api.Request{Target: "shop", Method: http.MethodPost, Path: "/" + action, JSON: body}
			check(b, succeeded(gateway.Client(rig.AgentA).Submit(b.Context(), request, client.SubmitOptions{Wait: time.Minute})))
			took[action] = append(took[action], time.Since(start))
		}
	}
	for action, times := range took {
		b.ReportMetric(float64(median(times)), action+"-ns")
	}
}

// BenchmarkPolicyDiff times the comparison of a data folder and of an export, as a whole command.
func BenchmarkPolicyDiff(b *testing.B) {
	tickets := scaled(b, 100_000)
	w := worldWithHistory(b, tickets)
	check(b, os.RemoveAll(w.Path("export"))) // a history that was kept has one
	check(b, w.run(rig.Reviewer, "", io.Discard, "audit", "export", "data", "--out", "export"))
	for _, path := range []string{"data", "export"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				check(b, w.run(rig.Reviewer, "", io.Discard, "policy", "diff", "--config", w.ConfigPath(), path))
			}
			b.ReportMetric(float64(tickets*b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}

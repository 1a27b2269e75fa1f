package setup

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// A call that acts on an object, or on many, would get a preview of something that it does not change.
func TestThePresetsPreviewTheCallsThatNameOneObject(t *testing.T) {
	_, cfg := write(t, Options{Services: Services()})
	for want, calls := range map[bool][]string{
		true: {
			"github PATCH /repos/o/r", "github PATCH /repos/o/r/issues/5", "github DELETE /repos/o/r/git/refs/heads/old",
			"stripe POST /v1/customers/cus_A1", "stripe DELETE /v1/subscriptions/sub_1x", "stripe POST /v1/issuing/cards/ic_1x",
			"stripe POST /v1/invoices/in_1x", "stripe POST /v1/disputes/dp_1x", "stripe DELETE /v1/coupons/sale",
			"kubernetes PATCH /apis/apps/v1/namespaces/a/deployments/b/scale", "kubernetes DELETE /api/v1/namespaces/a/secrets/b",
			"kubernetes POST /api/v1/namespaces/a/pods", "kubernetes PATCH /api/v1/nodes/n", "kubernetes DELETE /api/v1/namespaces/a",
		},
		false: {
			"github POST /repos/o/r/issues", "github PUT /repos/o/r/pulls/5/merge", "github DELETE /repos/o/r/contents/a.md",
			"stripe POST /v1/refunds", "stripe POST /v1/checkout/sessions", "stripe POST /v1/charges/ch_1x/capture",
			"stripe POST /v1/customers/cus_A1/tax_ids", "stripe POST /v1/coupons",
			"kubernetes POST /api/v1/namespaces/a/pods/b/eviction", "kubernetes POST /api/v1/namespaces/a/serviceaccounts/b/token",
			"kubernetes DELETE /api/v1/namespaces/a/secrets", "kubernetes DELETE /api/v1/namespaces/a/secrets/",
		},
	} {
		for _, call := range calls {
			parts := strings.Fields(call)
			if plan, err := cfg.Route(&api.Request{Target: parts[0], Method: parts[1], Path: parts[2]}); err != nil || plan.Policy.Preview != want {
				t.Errorf("%s: preview %t and error %v, want %t", call, plan.Policy.Preview, err, want)
			}
		}
	}
}

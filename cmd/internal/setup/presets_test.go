package setup

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/cmd/internal/explain"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// routeAll checks the approval and lane of calls, each written as TARGET METHOD PATH [BODY].
func routeAll(t *testing.T, calls map[string][]string) {
	t.Helper()
	_, cfg := write(t, Options{Services: Services()})
	for want, group := range calls {
		for _, call := range group {
			parts := append(strings.Fields(call), "")
			e, err := explain.Request(cfg, &api.Request{Target: parts[0], Method: parts[1], Path: parts[2], Body: parts[3]}, routing.Origin{})
			if err != nil {
				t.Errorf("%s: %v", call, err)
			} else if got := string(e.Approval) + " " + e.Lane; got != want {
				t.Errorf("%s: got %q, want %q", call, got, want)
			}
		}
	}
}

func TestEveryRouteToAResourceTakesOneLane(t *testing.T) {
	routeAll(t, map[string][]string{
		"ask github-o-r": {
			"github PATCH /repos/o/r/issues/comments/9", "github DELETE /repos/o/r/issues/comments/9",
			"github PATCH /repos/o/r/issues/5", "github PATCH /repos/o/r/pulls/5", "github PUT /repos/o/r/pulls/5/merge",
			"github PATCH /repos/o/r/git/refs/heads/main", "github PATCH /repos/O/R",
		},
		"ask stripe-cus_a": {
			"stripe POST /v1/customers/cus_A", "stripe POST /v1/test_helpers/customers/cus_A/fund_cash_balance",
			"stripe POST /v1/invoiceitems customer=cus_A", "stripe POST /v1/subscriptions customer=cus_A&customer_account=acct_A",
		},
		"ask stripe-acct_a": {
			"stripe POST /v1/accounts/acct_A", "stripe POST /v2/core/accounts/acct_A", "stripe POST /v2/core/accounts/acct_A/close",
			"stripe POST /v1/subscriptions customer_account=acct_A", "stripe POST /v1/invoiceitems customer=&customer_account=acct_A",
		},
		"ask stripe-card_a": {
			"stripe POST /v1/payment_methods/card_A/detach", "stripe DELETE /v1/customers/cus_A/sources/card_A",
			"stripe POST /v1/customers/cus_A/cards/card_A",
		},
		"ask stripe-txi_a": {"stripe DELETE /v1/tax_ids/txi_A", "stripe DELETE /v1/customers/cus_A/tax_ids/txi_A"},
		"ask stripe-re_a": {
			"stripe POST /v1/refunds/re_A", "stripe POST /v1/charges/ch_A/refunds/re_A", "stripe POST /v1/test_helpers/refunds/re_A/expire",
		},
		"ask stripe-fca_a": {"stripe POST /v1/linked_accounts/fca_A/refresh", "stripe POST /v1/financial_connections/accounts/fca_A/refresh"},
		"ask stripe-cards": {"stripe POST /v1/issuing/cards/ic_A", "stripe POST /v1/test_helpers/issuing/cards/ic_A/shipping/ship"},
		"ask stripe-subscriptions": {
			"stripe POST /v1/subscriptions/sub_A", "stripe DELETE /v1/customers/cus_A/subscriptions/sub_A",
			"stripe POST /v1/subscription_items/si_A", "stripe POST /v1/subscription_schedules/sub_sched_A/cancel",
		},
		"ask stripe-invoices": {"stripe POST /v1/invoices/in_A/lines/il_A", "stripe DELETE /v1/invoiceitems/ii_A"},
		"ask stripe-disputes": {"stripe POST /v1/disputes/dp_A/close", "stripe POST /v1/charges/ch_A/dispute/close"},
		"ask stripe-catalog":  {"stripe POST /v1/coupons id=SALE", "stripe DELETE /v1/coupons/SALE"},
		"ask kubernetes-a": {
			`kubernetes POST /api/v1/namespaces {"metadata":{"name":"a"}}`, "kubernetes DELETE /api/v1/namespaces/a",
			"kubernetes PUT /api/v1/namespaces/a/finalize",
		},
	})
}

func TestReadsThatReturnSecretsAsk(t *testing.T) {
	routeAll(t, map[string][]string{
		"ask _read-github": {
			"github GET /app/hook/config", "github GET /organizations/1/hooks/2/config", "github HEAD /orgs/o/audit-log",
			"github GET /enterprises/e/actions/runners/downloads",
			`github POST /graphql {"query":"{repository{alias:temp\u0043loneToken}}"}`,
		},
		"ask _read-stripe": {
			"stripe GET /v1/link_account_sessions/fcsess_A", "stripe GET /v1/setup_attempts?setup_intent=seti_A",
			"stripe GET /v1/file_links", "stripe GET /v2/core/claimable_sandboxes/a",
			"stripe GET /v1/charges/ch_A?expand[]=payment_intent", "stripe GET /v1/invoices?limit=1&expand%5B0%5D=data.confirmation_secret",
			"stripe GET /v1/charges?[expand][]=data.payment_intent", "stripe GET /v1/charges/ch_A expand[]=payment_intent",
			`stripe GET /v1/charges/ch_A {"expand":["payment_intent"]}`,
		},
	})
}

func TestOrdinaryCallsPass(t *testing.T) {
	routeAll(t, map[string][]string{
		"allow _read-github": {"github GET /repos/o/hooks/issues", "github GET /repos/o/Hooks", "github GET /repos/o/r/compare/a...b",
			`github POST /graphql {"query":"{repository{name}}"}`},
		"allow _read-stripe": {"stripe GET /v1/customers/search?query=expand", "stripe GET /v1/charges?expanded=1"},
		"ask stripe":         {"stripe POST /v1/subscriptions"},
		"ask kubernetes":     {`kubernetes POST /api/v1/namespaces {"metadata":{"generateName":"a-"}}`},
	})
}

func TestRepositoriesAndObjectsHaveOneLaneEach(t *testing.T) {
	routeAll(t, map[string][]string{
		"ask git-o-r":     {"git POST /o/r.git/git-receive-pack", "git POST /O/R/git-receive-pack"},
		"allow _read-git": {"git GET /o/r.git/info/refs?service=git-receive-pack", "git POST /o/r.git/git-upload-pack"},
		"ask s3-b":        {"s3 PUT /b", "s3 POST /b?delete", "s3 POST /b/?delete"},
		"allow _read-s3":  {"s3 GET /", "s3 GET /b?list-type=2", "s3 HEAD /b/k"},
		"ask _read-s3":    {"s3 GET /b?session"},
	})
}

func TestOnlySafeDryRunsPass(t *testing.T) {
	const core, apps = " /api/v1/namespaces/a/", " /apis/apps/v1/namespaces/a/deployments"
	routeAll(t, map[string][]string{
		"allow _read-kubernetes": {
			"kubernetes PATCH" + apps + "/b?dryRun=All&fieldManager=kubectl", "kubernetes POST" + core + "configmaps?dryRun=All",
			"kubernetes POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
		},
		"ask kubernetes-a": {
			"kubernetes DELETE" + apps + "/b?dryRun=All", "kubernetes PATCH" + apps + "/b?dryRun=", "kubernetes PATCH" + apps + "/b?dryrun=All",
			"kubernetes PATCH" + apps + "/b?dryRun=All&dryRun=", "kubernetes PATCH" + apps + "/b?x=1;dryRun=All", "kubernetes PATCH" + apps + "/b?dryRun=All;x",
			"kubernetes PATCH" + core + "secrets/b?dryRun=All", "kubernetes POST" + core + "serviceaccounts/b/token?dryRun=All",
			"kubernetes POST" + core + "pods/b/eviction?dryRun=All", "kubernetes POST /apis/x.example/v1/namespaces/a/things?dryRun=All",
			"kubernetes GET" + core + "secrets?labelSelector=name%3Dweb%2Cowner%3Dhelm",
		},
		"ask _read-kubernetes": {"kubernetes GET" + core + "secrets?watch=true"},
	})
}

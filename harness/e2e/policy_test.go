package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/policydiff"
)

// recipes is the actions that the manual shows.
func recipes(t *testing.T) (actions string) {
	page, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1) {
		actions += strings.ReplaceAll(string(block[1]), "target: shop", "target: sys")
	}
	return actions
}

// send makes a call through a front end, without waiting for a reviewer, and returns all that the agent is told.
func (w *world) send(frontEnd, method, path, body string) string {
	w.t.Helper()
	fields := fmt.Sprintf(`{"target":"sys","method":%q,"path":%q,"json":%s}`, method, path, body)
	if frontEnd == "NATS" {
		connection, err := nats.Connect(w.NATS, nats.UserInfo(rig.AgentA, w.Token(rig.AgentA)), nats.Timeout(rig.Patience))
		w.must(err)
		defer connection.Close()
		reply, err := connection.Request("inturn.submit", []byte(fields), rig.Patience)
		w.must(err)
		return string(reply.Data)
	}
	if path = "/t/sys" + path; frontEnd == "MCP" {
		method, path, body = "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"http_request","arguments":`+fields+"}}"
	}
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.URL+path, strings.NewReader(body))
	w.must(err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Inturn-Wait": {"1ms"}}
	response, err := (&http.Client{Transport: bearer(w.Token(rig.AgentA))}).Do(request)
	w.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	w.must(err)
	return string(answer)
}

func TestTheRecipesWorkThroughEveryFrontEnd(t *testing.T) {
	t.Parallel()
	alwaysFridayNight := strings.NewReplacer("== 5", ">= 0", ">= 18", ">= 0")
	for _, frontEnd := range []string{"proxy", "MCP", "NATS"} {
		t.Run(frontEnd, func(t *testing.T) {
			w := alone(t, setup{yaml: alwaysFridayNight.Replace(recipes(t))})
			for _, amount := range []int{4999, 5000, 50001} {
				w.send(frontEnd, "POST", "/refunds", fmt.Sprintf(`{"customer":"c%d","amount":%[1]d}`, amount))
			}
			w.mentions("why it went", w.settles("customer-c4999:1", lanes.Succeeded).Why, "json.amount < 5000")
			w.equal("the quorums", []int{w.ticket("customer-c5000:1").Quorum, w.ticket("customer-c50001:1").Quorum}, []int{1, 2})

			w.mentions("the refusal", w.send(frontEnd, "POST", "/deploys", "{}"), "no deploys on Friday night")

			for order := range 21 {
				w.send(frontEnd, "DELETE", fmt.Sprint("/orders/", order+1), "{}")
			}
			w.settles("order-20:1", lanes.Succeeded)
			w.mentions("why it asks", w.ticket("order-21:1").Why, "would exceed the budget of 20 calls per 1h")
		})
	}
}

func TestOperatorsSeeWhatConditionsAndBudgetsDo(t *testing.T) {
	w := alone(t, setup{yaml: recipes(t)})
	for at, want := range map[string]string{"2027-01-08T18:00:00+01:00": "no deploys on Friday night", "2027-01-08T17:59:59+01:00": "It needs approval."} {
		w.mentions("explain at "+at, w.cli(rig.Reviewer, "explain", "sys", "POST", "/deploys", "--at", at).Stdout(), want)
	}
	w.exits(w.cli(rig.AgentA, "http", "sys", "POST", "/credits", "--form", "amount=2500"), 0)
	w.mentions("the budgets", strings.Join(strings.Fields(w.cli(rig.Reviewer, "budgets").Stdout()), " "), "credit agent-a 7500", "credit agent-b 10000", "delete all 20")
	response, err := http.Get(w.URL + "/metrics")
	w.must(err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	w.must(err)
	w.mentions("the metrics", string(metrics), `inturn_budget_left{action="credit",budget="10000 of int(form.amount) per 24h for each agent"} 7500`)
}

func TestOneApprovalCoversAJobAndTheAuditAcceptsIt(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.submit("ask", "doc", "A")
		w.submit("ask", "doc", "B")
		approval := w.cli(rig.Reviewer, "approve", "doc:1", "--for", "10m")
		w.exits(approval, 0)
		w.mentions("the approval", approval.Stderr(), "waiting and later calls of agent-a in lane doc")
		w.settles(w.submit("ask", "doc", "C").Ref, lanes.Succeeded)
		w.mentions("the card", w.cli(rig.Reviewer, "show", "doc:3").Stdout(), "under the grant from doc:1")
		w.mentions("the list", w.cli(rig.Reviewer, "grants").Stdout(), "doc:1")
		w.exits(w.cli(rig.Reviewer, "grants", "revoke", "doc:1"), 0)
		w.equal("the next call", w.submit("ask", "doc", "D").State, lanes.Pending)
		w.wantArrivals("doc", "1 A", "2 B", "3 C")
		w.wantSoundLog()
	})
}

func TestPolicyDiffCountsWhatWouldChange(t *testing.T) {
	w := alone(t, setup{yaml: recipes(t)})
	for i, amount := range []int{100, 4000, 4500, 6000, 60000} {
		w.submitAs(w.agent(), &api.Request{Action: "refund", JSON: jsontext.Value(fmt.Sprintf(`{"customer":"c%d","amount":%d}`, i, amount))})
	}
	for order := range 22 {
		w.submitAs(w.agent(), &api.Request{Action: "delete", Params: map[string]string{"id": fmt.Sprint(order)}})
	}
	w.submit("ask", "doc", "A")
	w.exits(w.cli(rig.Reviewer, "audit", "export", "--out", "export"), 0)
	w.exits(w.cli(rig.Reviewer, "policy", "diff", "--config", "inturn.yaml", "export"), 0)

	current, err := os.ReadFile(w.ConfigPath())
	w.must(err)
	next := strings.NewReplacer("< 5000", "< 1000", "quorum: 2", "approval: deny", "calls: 20", "calls: 21", `lane: "{doc}"`, `lane: "doc-{doc}"`)
	w.must(os.WriteFile(w.Path("next.yaml"), []byte(next.Replace(string(current))), 0o600))
	for _, path := range []string{"export", "data"} {
		diff := w.cli(rig.Reviewer, "policy", "diff", "--config", "next.yaml", path, "--json")
		w.exits(diff, 1)
		var report policydiff.Report
		w.must(json.Unmarshal([]byte(diff.Stdout()), &report))
		var changes []string
		for _, c := range report.Changes {
			changes = append(changes, fmt.Sprint(c.Kind, " ", c.Calls, " ", c.Examples[0].Ref))
		}
		w.equal("the changes in "+path, changes, []string{"stricter 2 customer-c1:1", "refused 1 customer-c4:1", "allowed 1 order-20:1", "moved 1 doc:1"})
	}
	w.mentions("the text", w.cli(rig.Reviewer, "policy", "diff", "--config", "next.yaml", "export").Stdout(), "5 of 28 calls", "POST /refunds")
}

func TestPolicyDiffCountsWhatErasedAndGrantedCallsTookFromABudget(t *testing.T) {
	w := alone(t, setup{actions: map[string]string{
		"metered": `budgets: [{calls: 2, per: 1h}], conditions: [{when: 'caller == "agent-b"', approval: allow}]`,
	}})
	w.submit("metered", "doc", "A")
	w.submit("metered", "doc", "B")
	w.exits(w.cli(rig.Reviewer, "approve", "doc:1", "--for", "10m"), 0)
	trusted := w.clientOf(w.Token(rig.AgentB), "")
	w.settles(w.submitAs(trusted, w.request("metered", "other", "C")).Ref, lanes.Succeeded)
	w.equal("the call past the budget", w.submitAs(trusted, w.request("metered", "other", "D")).State, lanes.Pending)
	w.exits(w.cli(rig.Reviewer, "erase", "other:1", "--reason", "asked to"), 0)
	w.await("the request to be removed", func() bool { return w.records("other")[0].ErasedBy != 0 })

	w.exits(w.cli(rig.Reviewer, "audit", "export", "--out", "export"), 0)
	diff := w.cli(rig.Reviewer, "policy", "diff", "--config", "inturn.yaml", "export")
	w.exits(diff, 0)
	w.mentions("the report", diff.Stdout(), "0 of 3 calls", "1 more call")
}

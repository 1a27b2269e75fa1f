package routing_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	httpchannel "github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

func sample(t testing.TB) *config.Config {
	t.Helper()
	c, err := config.Inspect("../config/testdata/inturn.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// request reads one in the notation of testdata/routes.txt.
func request(t testing.TB, text string) *api.Request {
	t.Helper()
	req := &api.Request{}
	if strings.HasPrefix(text, "{") {
		if err := json.Unmarshal([]byte(text), req); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return req
	}
	parts := strings.SplitN(text, " ", 3)
	if req.Target = parts[0]; parts[1] == "$" {
		req.Command = parts[2]
	} else {
		req.Method, req.Path = parts[1], parts[2]
	}
	return req
}

func mustRoute(t testing.TB, c *config.Config, text string) routing.Plan {
	t.Helper()
	plan, err := c.Route(request(t, text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return plan
}

type routeCase struct{ request, want string }

func routeCases(t testing.TB) []routeCase {
	t.Helper()
	script, err := os.ReadFile("testdata/routes.txt")
	if err != nil {
		t.Fatal(err)
	}
	var cases []routeCase
	for line := range strings.Lines(string(script)) {
		if text, want, ok := strings.Cut(line, " => "); ok {
			cases = append(cases, routeCase{strings.TrimSpace(text), strings.TrimSpace(want)})
		}
	}
	return cases
}

func TestRoutes(t *testing.T) {
	c := sample(t)
	for _, tc := range routeCases(t) {
		plan, err := c.Route(request(t, tc.request))
		if err != nil {
			status, words, _ := strings.Cut(tc.want, " ")
			if p := api.AsProblem(err); fmt.Sprint(p.Status) != status || !strings.Contains(p.Detail, words) {
				t.Errorf("%s\n got %d %s\nwant %s", tc.request, p.Status, p.Detail, tc.want)
			}
			continue
		}
		got := fmt.Sprintf("%s %s %s", plan.Lane, plan.Policy.Approval, plan.Policy.Action)
		if got != strings.TrimSuffix(tc.want, "-") {
			t.Errorf("%s\n got %s\nwant %s", tc.request, got, tc.want)
		}
		checkPlan(t, c, plan)
	}
}

// checkPlan asserts what holds of every plan.
func checkPlan(t *testing.T, c *config.Config, plan routing.Plan) {
	t.Helper()
	if !api.IsName(plan.Lane) || strings.HasPrefix(plan.Lane, "_") != plan.Policy.Read {
		t.Errorf("lane %q for read=%v", plan.Lane, plan.Policy.Read)
	}
	if (plan.Policy.Approval == events.Allow) != (plan.Policy.Quorum == 0) {
		t.Errorf("quorum %d under %s", plan.Policy.Quorum, plan.Policy.Approval)
	}
	again, err := c.Reroute(&events.Admission{Call: plan.Call, Policy: plan.Policy}, routing.Origin{})
	if diff := cmp.Diff(plan, again, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("rerouting under the same configuration gave %v\n%s", err, diff)
	}
	if plan.Call.ChannelName() != "http" {
		return
	}
	base := c.Targets[plan.Call.Target].Remote.(*httpchannel.Target).URL
	sent, err := http.NewRequest(plan.Call.Method, plan.Call.Destination+plan.Call.Path, nil)
	if err != nil || sent.Host != base.Host || sent.URL.RequestURI() != base.Path+plan.Call.Path {
		t.Errorf("net/http would not send %q as it is: %v, %v", plan.Call.Path, sent, err)
	}
}

func TestPlanIsComplete(t *testing.T) {
	got := mustRoute(t, sample(t), `{"action":"charge","params":{"account":"A 1"},"query":{"q":"a&b"},"json":{"z": 1.50, "a": 1e400}}`)
	want := routing.Plan{
		Lane: "account-a-1",
		Call: events.Call{
			Target: "docs", Destination: "http://127.0.0.1:8787", Method: "POST", Path: "/accounts/A%201/charges?q=a%26b",
			Headers: map[string]string{"Content-Type": "application/json"}, Body: []byte(`{"z": 1.50, "a": 1e400}`),
			IdempotencyHeader: "Idempotency-Key",
		},
		Policy: events.Policy{
			Action: "charge", Params: map[string]string{"account": "A 1"}, Approval: events.Ask, Quorum: 1,
			Why:     "It matches POST /accounts/{account}/charges of action charge, so it takes its turn in lane account-a-1. It needs approval.",
			Expires: events.Duration(time.Hour), StaleAfter: events.Duration(4 * time.Hour), Timeout: events.Duration(30 * time.Second),
			Attempts: 3, RetryWindow: events.Duration(10 * time.Minute), Outcomes: map[int]events.Outcome{500: events.Failed},
		},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(routing.Plan{}, "AskQuorum", "Reasons")); diff != "" {
		t.Error(diff)
	}
}

func TestPlanDetails(t *testing.T) {
	c := sample(t)
	for _, tc := range []struct {
		request string
		part    func(routing.Plan) any
		want    any
	}{
		{`{"action":"restart","params":{"unit":"a b; 'x'"}}`, func(p routing.Plan) any { return p.Call.Command }, `systemctl restart 'a b; '\''x'\'''`},
		{`web1 $ sh -c "printf '%s,' 'a b' c"`, func(p routing.Plan) any { return p.Call.Command }, `sh -c "printf '%s,' 'a b' c"`},
		{`web1 $ uptime`, func(p routing.Plan) any { return p.Policy.Timeout }, events.Duration(10 * time.Minute)},
		{`{"target":"web1","command":"uptime","timeout":"5s"}`, func(p routing.Plan) any { return p.Policy.Timeout }, events.Duration(5 * time.Second)},
		{`docs GET /a b/é|?q=a b|é`, func(p routing.Plan) any { return p.Call.Path }, "/a%20b/%C3%A9%7C?q=a%20b|%C3%A9"},
		{`docs PUT /write`, func(p routing.Plan) any { return fmt.Sprint(p.Policy.Quorum, p.Policy.Reviewers) }, "2 [lead second]"},
		{`docs GET /graphql?query=mutation{a}`, func(p routing.Plan) any { return p.Policy.GraphQL }, "mutation"},
		{`docs PATCH /documents/7`, func(p routing.Plan) any { return p.Policy.GrantFor }, events.Duration(time.Hour)},
		{`docs POST /services/a/deploys`, func(p routing.Plan) any { return p.Policy.Until.Every }, events.Duration(5 * time.Second)},
		{`{"action":"edit-document","params":{"id":"7"},"method":"POST"}`, func(p routing.Plan) any { return p.Call.Path }, "/documents/7/publish"},
		{`{"action":"refund","form":{"customer":"C"}}`, func(p routing.Plan) any { return fmt.Sprint(p.Policy.Params, p.Call.Headers, p.Call.FixedHeaders) },
			"map[form.customer:C] map[Content-Type:application/x-www-form-urlencoded] map[Api-Version:2.10]"},
		{`{"target":"closed","method":"PUT","path":"/projects/1","json":{}}`, func(p routing.Plan) any { return fmt.Sprint(p.Call.Headers, p.Call.FixedHeaders) },
			"map[] map[Content-Type:application/vnd.api+json]"},
	} {
		if got := tc.part(mustRoute(t, c, tc.request)); got != tc.want {
			t.Errorf("%s\n got %v\nwant %v", tc.request, got, tc.want)
		}
	}
}

func TestRequestLimits(t *testing.T) {
	c := sample(t)
	x := func(n int) string { return strings.Repeat("x", n) }
	put := func(req api.Request) api.Request {
		req.Target, req.Method, req.Path = "docs", "PUT", "/"+req.Path
		return req
	}
	for _, tc := range []struct {
		name          string
		limit, status int
		of            func(size int) api.Request
	}{
		{"body", api.MaxBodyBytes, 413, func(n int) api.Request { return put(api.Request{Body: x(n)}) }},
		{"path", api.MaxLineBytes, 413, func(n int) api.Request { return put(api.Request{Path: x(n - 1)}) }},
		{"headers", api.MaxLineBytes, 413, func(n int) api.Request { return put(api.Request{Headers: map[string]string{"A": x(n - 1)}}) }},
		{"command", api.MaxLineBytes, 413, func(n int) api.Request { return api.Request{Target: "web1", Command: x(n)} }},
		{"stdin", api.MaxBodyBytes, 413, func(n int) api.Request { return api.Request{Target: "web1", Command: "cat", Stdin: x(n)} }},
		{"depth", api.MaxJSONDepth, 400, func(n int) api.Request {
			return put(api.Request{JSON: []byte(strings.Repeat("[", n) + strings.Repeat("]", n))})
		}},
	} {
		if _, err := c.Route(new(tc.of(tc.limit))); err != nil {
			t.Errorf("%s at its limit: %v", tc.name, err)
		}
		if _, err := c.Route(new(tc.of(tc.limit + 1))); err == nil || api.AsProblem(err).Status != tc.status {
			t.Errorf("%s over its limit: got %v, want %d", tc.name, err, tc.status)
		}
	}
}

func TestRerouteFollowsTheNewConfiguration(t *testing.T) {
	was := mustRoute(t, sample(t), "docs GET /documents/7")
	c := mustParse(t, "targets: {docs: {url: 'https://new.example'}}\nactions: {a: {target: docs, match: /documents/, lane: all}}")
	now, err := c.Reroute(&events.Admission{Call: was.Call, Policy: was.Policy}, routing.Origin{})
	if got := fmt.Sprintln(now.Lane, now.Call.Destination, now.Policy.Approval, err); got != "all https://new.example ask <nil>\n" {
		t.Errorf("got %s", got)
	}
}

func TestExamplesMatchTheirActions(t *testing.T) {
	c := sample(t)
	for name, a := range c.Actions {
		if a.Policy.Approval == events.Deny {
			continue
		}
		if plan, err := c.Route(new(a.Example("drill"))); err != nil || plan.Policy.Action != name {
			t.Errorf("the example of %s matches %q: %v", name, plan.Policy.Action, err)
		}
	}
}

func TestCatalogKeepsToATokensLimits(t *testing.T) {
	got := sample(t).Catalog(events.Token{Actions: []string{"restart", "list", "forbidden"}})
	want := api.Catalog{
		Targets: []api.Target{{Name: "web1", Channel: "ssh", Unmatched: events.Deny}},
		Actions: []api.Action{
			{Name: "list", Target: "web1", Channel: "ssh", Match: []string{"ls {args...}"},
				Params: []api.Param{{Name: "args"}}, Lane: "_read-web1", Approval: events.Allow, Read: true},
			{Name: "restart", Target: "web1", Channel: "ssh", Match: []string{"systemctl restart {unit}", "/usr/bin/systemctl restart {unit}"},
				Params: []api.Param{{Name: "unit", Required: true}}, Lane: "unit-{unit}", Approval: events.Allow},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := sample(t).Catalog(events.Token{Targets: []string{"closed"}}); len(got.Targets) != 1 || len(got.Actions) != 1 {
		t.Errorf("limited to one target, got %+v", got)
	}
}

func FuzzRoute(f *testing.F) {
	c := sample(f)
	for _, tc := range routeCases(f) {
		req := request(f, tc.request)
		if req, err := c.Expand(req); err == nil {
			f.Add(req.Target, req.Method, req.Path+req.Command, req.Body+string(req.JSON))
		}
	}
	f.Fuzz(func(t *testing.T, target, method, line, body string) {
		req := &api.Request{Target: target, Method: method, Path: line, Body: body}
		if method == "" {
			req = &api.Request{Target: target, Command: line}
		}
		if plan, err := c.Route(req); err == nil {
			checkPlan(t, c, plan)
		} else if api.AsProblem(err).Status >= http.StatusInternalServerError {
			t.Errorf("not a refusal: %v", err)
		}
	})
}

func BenchmarkRoute(b *testing.B) {
	c := sample(b)
	for name, text := range map[string]string{
		"http": `{"target":"docs","method":"POST","path":"/accounts/a7/charges","json":{"value":"` + strings.Repeat("x", 190) + `"}}`,
		"ssh":  "web1 $ systemctl restart api",
	} {
		req := request(b, text)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := c.Route(req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func mustParse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse("inturn.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestActionsInheritFromTargetsAndAnchors(t *testing.T) {
	c := mustParse(t, `
targets:
  t: {url: "https://t.example", idempotency_header: x-once, timeout: 5s, headers: {A: 1, B: 1}, outcomes: {500: failed}}
actions:
  a: &a {target: t, match: /a, attempts: 5, headers: {b: 2}}
  b: {<<: *a, match: /b, idempotency_header: none, outcomes: {409: succeeded}}
`)
	for request, want := range map[string]string{
		"t PUT /a": "X-Once 5s 5 map[A:1 B:2] map[500:failed]",
		"t PUT /b": " 5s 5 map[A:1 B:2] map[409:succeeded 500:failed]",
		"t PUT /c": "X-Once 5s 3 map[A:1 B:1] map[500:failed]",
	} {
		p := mustRoute(t, c, request)
		if got := fmt.Sprintln(p.Call.IdempotencyHeader, p.Policy.Timeout, p.Policy.Attempts, p.Call.FixedHeaders, p.Policy.Outcomes); got != want+"\n" {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

package routing_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

var thursday = routing.Origin{Caller: "bot", Time: time.Date(2027, time.January, 7, 12, 0, 0, 0, time.UTC)}

// withRefund is a configuration whose one action has these further keys.
func withRefund(keys string) string {
	return `
targets:
  shop: {url: "https://shop.example.com"}
actions:
  refund: {target: shop, match: "POST /refunds/{id}", lane: "refund-{id}", ` + keys + "}\n"
}

func refund(body string) *api.Request {
	return &api.Request{Target: "shop", Method: "POST", Path: "/refunds/7", Body: body, Headers: map[string]string{"Content-Type": "application/json"}}
}

// needs puts the outcome of routing in a few words, followed by the reasons.
func needs(c *config.Config, req *api.Request, origin routing.Origin) string {
	plan, err := c.RouteFrom(req, origin)
	if err != nil {
		return fmt.Sprintf("%d: %v", api.AsProblem(err).Status, err)
	}
	p := plan.Policy
	return fmt.Sprintf("%s %d %v%s: %s", p.Approval, p.Quorum, p.Reviewers, map[bool]string{true: " no grant"}[p.NoGrant], p.Why)
}

func TestConditionsAreMerged(t *testing.T) {
	const tiers = `conditions: [{when: json.amount < 5000, approval: allow}, {when: json.amount > 50000, quorum: 2, reason: large}]`
	for _, c := range []struct{ keys, body, want, because string }{
		{tiers, `{"amount": 4999}`, "allow 0 []", "because the condition `json.amount < 5000` holds"},
		{tiers, `{"amount": 5000}`, "ask 1 []", "It needs approval."},
		{tiers, `{"amount": 50001}`, "ask 2 [] no grant", "holds (large)"},
		{tiers, `{}`, "ask 2 [] no grant", `cannot be evaluated (the field "amount" is missing)`},
		{tiers, `{"amount": 1, "amount": 99999}`, "ask 2 [] no grant", "twice"},
		{`conditions: [{when: "true", approval: allow}, {when: json.x == 1, approval: allow}]`, `{}`, "ask 1 []", "cannot be evaluated"},
		{`conditions: [{when: "true", approval: allow}, {when: caller == "bot", approval: session}]`, `{}`, "session 1 []", "caller"},
		{`conditions: [{when: "true", approval: allow}, {when: params.id == "7", approval: deny, reason: not this one}]`, `{}`, "403", "not this one"},
		{`approval: allow, conditions: [{when: json.force, approval: deny}]`, `{}`, "403", "cannot be evaluated"},
		{`approval: allow, quorum: 2, conditions: [{when: "true", approval: ask}]`, `{}`, "ask 2 [] no grant", ""},
		{`quorum: 2, conditions: [{when: "true", quorum: 1}]`, `{}`, "ask 1 []", ""},
		{`quorum: 2, conditions: [{when: json.x == 1, quorum: 1}]`, `{}`, "ask 2 []", ""},
		{`reviewers: [a], conditions: [{when: "true", reviewers: [b, c]}, {when: "true", reviewers: [c, d]}]`, `{}`, "ask 1 [c] no grant", ""},
		{`conditions: [{when: "true", reviewers: [b]}, {when: "true", reviewers: [c]}]`, `{}`, "403", "nobody could approve"},
		{`approval: deny, conditions: [{when: json.amount < 5, approval: allow}]`, `{"amount": 1}`, "allow 0 []", ""},
		{`approval: deny, conditions: [{when: json.amount < 5, approval: allow}]`, `{"amount": 9}`, "403", "apart from calls"},
		{tiers, `{"amount": 1, "note": "[redacted]"}`, "ask 1 [] no grant", ""},
		{`approval: allow, budgets: [{sum: json.amount, max: 10, per: 1h}]`, `{"amount": -1}`, "ask 1 [] no grant", "negative amount for the budget of 10 of json.amount per 1h"},
		{`approval: allow, budgets: [{sum: json.amount, max: 10, per: 1h}]`, `{}`, "ask 1 [] no grant", "gives no amount"},
	} {
		got := needs(mustParse(t, withRefund(c.keys)), refund(c.body), thursday)
		if !strings.HasPrefix(got, c.want+":") || !strings.Contains(got, c.because) {
			t.Errorf("%s\nwith %s\n got %s\nwant %s, and %q", c.keys, c.body, got, c.want, c.because)
		}
	}
}

func TestAnUnmatchedWriteTakesOnlyTheConditionsThatTighten(t *testing.T) {
	c := mustParse(t, withRefund(`conditions: [{when: json.amount < 5, approval: allow}, {when: json.amount > 9, quorum: 2},
    {when: now.getDayOfWeek() == 5, approval: deny}]`))
	friday := routing.Origin{Caller: "bot", Time: thursday.Time.AddDate(0, 0, 1)}
	for _, step := range []struct {
		body   string
		origin routing.Origin
		want   string
	}{{`{"amount": 1}`, thursday, "ask 1"}, {`{"amount": 10}`, thursday, "ask 2"}, {`{"amount": 1}`, friday, "403"}} {
		req := refund(step.body)
		req.Path += "/confirm"
		if got := needs(c, req, step.origin); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s on %s: %s, want %s", step.body, step.origin.Time.Weekday(), got, step.want)
		}
	}
}

func TestAMistakeInAConditionOrABudgetNamesItsLine(t *testing.T) {
	for keys, want := range map[string]string{
		`conditions: [{when: command == "ls", approval: allow}]`:              "use one of caller, form, headers, json",
		`conditions: [{when: "true"}]`:                                        "changes nothing",
		`conditions: [{when: "true", approval: allow, quorum: 2}]`:            "no meaning with approval: allow",
		`quorum: 2, conditions: [{when: "true", reviewers: [a]}]`:             "2 approvals cannot come from 1",
		`budgets: [{calls: 2, sum: json.amount, per: 1h}]`:                    "either calls, or sum and max",
		`budgets: [{sum: form.amount, max: 5, per: 1h}]`:                      "int(form.amount)",
		`budgets: [{sum: json.amount, max: 1e5, per: 1h}]`:                    "in digits",
		`budgets: [{calls: 2, per: 1h}, {calls: 3, per: 60m}]`:                "keep the lower one",
		`conditions: [{when: 'now.getHours("Berlin") > 17', approval: deny}]`: "Europe/Berlin",
	} {
		_, err := config.Parse("inturn.yaml", []byte(withRefund(keys)))
		if err == nil || !strings.Contains(err.Error(), "inturn.yaml:5") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant line 5 and %q", keys, err, want)
		}
	}
}

func oneOf(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomWhen(random *rand.Rand) string {
	return oneOf(random, "json.amount < 5000", "json.amount > 50000", "json.amount <= 100 && !has(json.force)", "has(json.force)",
		"!has(json.amount)", "json.?amount.orValue(0) < 200", "'force' in json", "json.other == 1", "caller == 'bot'")
}

func randomConditions(random *rand.Rand) (own string, conditions []string) {
	for range random.IntN(4) {
		effect := oneOf(random, "approval: allow", "approval: allow", "approval: session", "approval: ask", "approval: deny", "quorum: 1", "quorum: 3", "reviewers: [a, b, c]")
		conditions = append(conditions, fmt.Sprintf("{when: %q, %s}", randomWhen(random), effect))
	}
	return oneOf(random, "approval: allow", "approval: session", "approval: ask", "quorum: 2"), conditions
}

func parseConditions(t *testing.T, own string, conditions []string) *config.Config {
	return mustParse(t, withRefund(own+", conditions: ["+strings.Join(conditions, ", ")+"]"))
}

// policyOf gives a refused call the approval Deny.
func policyOf(c *config.Config, req *api.Request) *events.Policy {
	plan, err := c.RouteFrom(req, thursday)
	if err != nil {
		return &events.Policy{Approval: events.Deny}
	}
	return &plan.Policy
}

func randomBody(random *rand.Rand) (amount string, force bool, plain string) {
	amount, force = oneOf(random, "1", "150", "4999", "5000", "50001", "9007199254740993"), random.IntN(2) == 0
	return amount, force, `{"amount":` + amount + map[bool]string{true: `,"force":true`}[force] + "}"
}

func TestAStricterConditionNeverLoosensACall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 150 {
		own, conditions := randomConditions(random)
		added := fmt.Sprintf("{when: %q, %s}", randomWhen(random), oneOf(random, "approval: deny", "approval: ask", "quorum: 3"))
		before, after := parseConditions(t, own, conditions), parseConditions(t, own, append(conditions, added))
		for range 8 {
			_, _, body := randomBody(random)
			if was, now := policyOf(before, refund(body)), policyOf(after, refund(body)); now.Approval != events.Deny && routing.Stricter(was, now) {
				t.Fatalf("with %s and %s, adding %s takes %s from %+v to %+v", own, conditions, added, body, was, now)
			}
		}
	}
}

// spellings returns requests that some target would read as the plain one.
func spellings(amount string, force bool, plain string) (all []*api.Request) {
	rest := plain[strings.Index(plain, amount)+len(amount):]
	for _, body := range []string{
		" \r\n" + plain + "\n", "\ufeff" + plain, plain + `{"amount":1}`, `{"amount":1}` + plain, plain[:len(plain)-1] + ",}",
		strings.ToUpper(plain[:9]) + plain[9:], strings.Replace(plain, "force", "Force", 1), strings.Replace(plain, "force", `\u0066orce`, 1),
		`{"amount":1,` + plain[1:], `{"amount":1,"Amount":` + amount + rest, `{"amount":` + amount + `,"amount":1` + rest,
		`{"amount":` + amount + ".0" + rest, `{"amount":` + amount + "00e-2" + rest, `{"amount":"` + amount + `"` + rest, `{"amount":[` + amount + "]" + rest,
		`{/* */"amount":` + amount + rest,
	} {
		all = append(all, refund(body))
	}
	form := "amount=" + amount + map[bool]string{true: "&force=true"}[force]
	inQuery, asForm, untyped, inUTF7 := refund(`{"amount":1}`), refund(form), refund(`{"amount":1,"x":"&`+form+`&"}`), refund(strings.Replace(plain, "force", "+AGY-orce", 1))
	inQuery.Path += "?" + form
	asForm.Headers["Content-Type"], untyped.Headers = "application/x-www-form-urlencoded", nil
	inUTF7.Headers["Content-Type"] += "; charset=utf-7"
	return append(all, inQuery, asForm, untyped, inUTF7)
}

func TestNoSpellingOfABodyIsAllowedWhereThePlainOneIsNot(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(2, 0)), 0
	for range 150 {
		own, conditions := randomConditions(random)
		c := parseConditions(t, own, conditions)
		for range 4 {
			amount, force, plain := randomBody(random)
			if policyOf(c, refund(plain)).Approval == events.Allow {
				continue
			}
			for _, req := range spellings(amount, force, plain) {
				if compared++; policyOf(c, req).Approval == events.Allow {
					t.Fatalf("with %s and %s, %s is not allowed, but this is: %+v", own, conditions, plain, req)
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d spellings were compared", compared)
	}
}

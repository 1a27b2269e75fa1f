package expr_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/lanes/expr"
)

var env = expr.NewEnv(map[string]expr.Type{"json": expr.Data, "form": expr.Fields, "headers": expr.Fields})

// facts holds a request with this body, read both as JSON and as a form, and the query dry=1.
func facts(body string) *expr.Facts {
	friday := time.Date(2027, time.January, 7, 23, 30, 0, 0, time.UTC) // in Berlin
	return &expr.Facts{Now: friday, Lookup: func(name string) expr.Value {
		switch name {
		case "json":
			return expr.Merged(expr.JSON([]byte(body)), expr.Form(url.Values{"dry": {"1"}}))
		case "form":
			form, _ := url.ParseQuery(body)
			return expr.Form(form)
		}
		return expr.Headers(map[string]string{"X-Team": "a"})
	}}
}

func TestAConditionHoldsFailsOrSaysWhyItCannotBeEvaluated(t *testing.T) {
	for _, c := range [][3]string{
		{`json.amount < 5000`, `{"amount": 4999}`, "true"},
		{`json.amount < 5000`, `{"amount": 5e3}`, "false"},
		{`json.amount < 5000`, `{"amount": 4999.5}`, "true"},
		{`json.amount % 2 == 0`, `{"amount": 10.0}`, "true"},
		{`json.amount == 0`, `{"amount": -0.0e-999999999}`, "true"},
		{`json.id > 9007199254740992`, `{"id": 9007199254740993}`, "true"},
		{`json.id > 9007199254740992`, `{"id": 9.007199254740993e15}`, "true"},
		{`json.id > 9223372036854775807`, `{"id": 9223372036854775808}`, "true"},
		{`json.amount <= 5000`, `{"amount": 5000.0000000000000001}`, "too precise"},
		{`json.amount < 5000`, `{"amount": 1e400}`, "too large"},
		{`json.amount > 0`, `{"amount": 1e-999999999}`, "too precise"},
		{`json.amount < 5000`, `{"amount": "1"}`, "another type"},
		{`json.amount < 5000`, `{}`, `"amount" is missing`},
		{`json.amount < 5000`, `{"amount": 1, "\u0061mount": 9999}`, "twice"},
		{`json.amount < 5000`, `{"amount": 1, "AMOUNT": 9999}`, "more than once"},
		{`json.amount < 5000`, `{"amount": 1} {"amount": 9999}`, "not one valid"},
		{`has(json.force)`, `{"other": true}`, "false"},
		{`has(json.force)`, `{"Force": true}`, "another spelling"},
		{`"max_size" in json.items[0]`, `{"items": [{"maxSize": 1}]}`, "another spelling"},
		{`json.?force.orValue(false)`, `{"FORCE": true}`, "another spelling"},
		{`json.id == 1`, `{"id": 1, "_id": 2}`, "true"},
		{`has(json.dry)`, `{}`, "another part"},
		{`json.path.startsWith("tmp/")`, `{"path": "tmp/a..b", "other": "../c"}`, "true"},
		{`json.path.startsWith("tmp/")`, `{"path": "tmp/../secret"}`, "climbs"},
		{`json.paths.all(p, p.startsWith("tmp"))`, `{"paths": ["tmp/a", "tmp\\.."]}`, "climbs"},
		{`json.flag`, `{"flag": 1}`, "not true or false"},
		{`int(form.amount) < 5000`, `amount=1&expand[]=a&expand[]=b`, "true"},
		{`int(form.amount) < 5000`, `amount=1&amount=9999`, "more than once"},
		{`int(form.amount) < 5000`, `amount=1&amount[]=9999`, "more than once"},
		{`has(form.force)`, `[force]=1`, "another spelling"},
		{`headers["x-team"] == "a" && !("x-other" in headers)`, ``, "true"},
		{`now.getDayOfWeek("Europe/Berlin") == 5`, ``, "true"},
		{`now.getDayOfWeek() == 5`, ``, "false"},
		{`json.all(a, json.all(b, json.all(c, a + b + c > 0)))`, "[1" + strings.Repeat(",1", 200) + "]", "cost limit"},
	} {
		condition, err := env.Condition(c[0])
		if err != nil {
			t.Fatalf("%s: %v", c[0], err)
		}
		holds, err := condition.Holds(facts(c[1]))
		got := fmt.Sprint(holds)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[2]) || (err == nil) != (c[2] == "true" || c[2] == "false") {
			t.Errorf("%s of %.60s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAConditionOfTheTimeFollowsTheClock(t *testing.T) {
	condition, _ := env.Condition(`now.getSeconds() == 0`)
	for after, want := range map[time.Duration]bool{0: true, 999 * time.Millisecond: true, time.Second: false} {
		f := facts("")
		f.Now = f.Now.Add(after)
		if got, err := condition.Holds(f); got != want || err != nil {
			t.Errorf("after %s: %v, %v", after, got, err)
		}
	}
}

func TestAnAmountIsExact(t *testing.T) {
	amount, _ := env.Amount("json.amount")
	for text, want := range map[string]string{"0.1": "1/10", "9007199254740993": "9007199254740993/1"} {
		if got, err := amount.Amount(facts(`{"amount":` + text + `}`)); err != nil || got.String() != want {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
}

func TestAMistakeNamesItsFix(t *testing.T) {
	for source, want := range map[string]string{
		`jsn.amount < 5`:                    "one of form, headers, json, now",
		`form.amount < 5000`:                "int(form.amount)",
		`json.amount = 5`:                   "at character 13",
		`form.amount`:                       "true or false",
		`now.getHours("Europe/Berln") > 17`: "such as Europe/Berlin",
		`json.name.matches("(")`:            "invalid matches",
		strings.Repeat("true && ", 600):     "exceeds limit",
	} {
		if _, err := env.Condition(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %q", source, err, want)
		}
	}
}

func BenchmarkTwentyConditions(b *testing.B) {
	var conditions []*expr.Expression
	for i := range 20 {
		condition, _ := env.Condition(fmt.Sprintf(`json.amount > %d && json.customer != "c-%d"`, i, i))
		conditions = append(conditions, condition)
	}
	for b.Loop() {
		f := facts(`{"amount": 4999, "customer": "cus_4711", "reason": "duplicate"}`)
		for _, condition := range conditions {
			if holds, err := condition.Holds(f); !holds {
				b.Fatal(err)
			}
		}
	}
}

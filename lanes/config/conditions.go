package config

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// maxConditions bounds the conditions of one action, and its budgets.
const maxConditions = 200

type conditionFile struct {
	When      string          `json:"when" jsonschema:"A CEL expression, such as json.amount < 5000."`
	Approval  events.Approval `json:"approval,omitzero" jsonschema:"What a call gets while the expression holds."`
	Quorum    int             `json:"quorum,omitzero" jsonschema:"How many different reviewers must approve such a call."`
	Reviewers yamlfile.List   `json:"reviewers,omitzero" jsonschema:"The only reviewers who may decide such a call."`
	Reason    string          `json:"reason,omitzero" jsonschema:"What the card, or the refusal, says."`
}

type budgetFile struct {
	Calls int             `json:"calls,omitzero" jsonschema:"The most calls that go without a reviewer."`
	Sum   string          `json:"sum,omitzero" jsonschema:"A CEL expression for a call's amount, such as json.amount."`
	Max   yamlfile.Number `json:"max,omitzero" jsonschema:"The most that the amounts may add up to."`
	Per   events.Duration `json:"per" jsonschema:"The span of time that the limit is for, such as 24h."`
	By    budgetScope     `json:"by,omitzero" jsonschema:"Gives each agent a budget of its own."`
}

type budgetScope string

func (budgetScope) Values() []string { return []string{"caller"} }

// conditions compiles an action's conditions and budgets. Its channel then sees the loosest approval
// that a call can get, since that is the one which has to be safe.
func (at location) conditions(a *routing.Action, file *actionFile) {
	a.Approval = a.Policy.Approval
	if len(file.Conditions) > maxConditions || len(file.Budgets) > maxConditions {
		at.Errorf("an action may have %d conditions and as many budgets; join some with ||", maxConditions)
		return
	}
	env := expr.NewEnv(routing.Variables(a.Target.Channel.Info()))
	for i := range file.Conditions {
		c, ok := at.in("conditions").in(strconv.Itoa(i)).condition(env, a, &file.Conditions[i])
		if !ok {
			continue
		}
		a.Conditions = append(a.Conditions, c)
		if c.When.Uses(expr.Now) && (c.Approval == events.Deny || a.Approval == events.Deny) {
			a.Target.DeniesByTime = true
		}
		if a.Policy.Approval.StricterThan(c.Approval) {
			a.Policy.Approval = c.Approval
		}
	}
	for i := range file.Budgets {
		at := at.in("budgets").in(strconv.Itoa(i))
		b, ok := at.budget(env, a.Name, &file.Budgets[i])
		if ok && slices.ContainsFunc(a.Budgets, func(other routing.Budget) bool { return other.Account("-") == b.Account("-") }) {
			at.Errorf("an earlier budget counts the same thing for the same time; keep the lower one")
		} else if ok {
			a.Budgets = append(a.Budgets, b)
		}
	}
}

func (at location) condition(env *expr.Env, a *routing.Action, file *conditionFile) (c routing.Condition, ok bool) {
	before := at.Faults()
	when, err := env.Condition(file.When)
	if err != nil {
		at.in("when").Errorf("%v", err)
	} else {
		at.in("when").params(when, a)
	}
	names := file.Quorum > 0 || file.Reviewers != nil
	switch {
	case file.Approval == "" && !names:
		at.Errorf("the condition changes nothing; give it approval, quorum or reviewers")
	case names && (file.Approval == events.Allow || file.Approval == events.Deny):
		at.Refuse("has no meaning with approval: "+string(file.Approval), "quorum", "reviewers")
	}
	policy := a.Policy
	at.reviewers(&policy, &rulesFile{Quorum: file.Quorum, Reviewers: file.Reviewers})
	c = routing.Condition{When: when, Approval: file.Approval, Quorum: policy.Quorum, Reason: file.Reason}
	if names {
		c.Approval = events.Ask
	}
	if file.Reviewers != nil {
		c.Reviewers = policy.Reviewers
	}
	return c, at.Faults() == before
}

var paramUse = regexp.MustCompile(`(?:^|[^.\w"'])params\.(\w+)`)

// params finds a misspelt parameter, which would keep the expression from ever being evaluated.
func (at location) params(x *expr.Expression, a *routing.Action) {
	for _, use := range paramUse.FindAllStringSubmatch(x.String(), -1) {
		name := use[1]
		binds := func(pattern string) bool {
			return strings.Contains(pattern, "{"+name+"}") || strings.Contains(pattern, "{"+name+"...}")
		}
		if !slices.ContainsFunc(a.Match, binds) {
			at.Warnf("no pattern of the action has {%s}; add it to match, or correct params.%s", name, name)
		}
	}
}

func (at location) budget(env *expr.Env, action string, file *budgetFile) (b routing.Budget, ok bool) {
	b = routing.Budget{Action: action, Per: file.Per, ByCaller: file.By != ""}
	switch {
	case file.Calls > 0 && file.Sum == "" && file.Max == "":
		b.Max = big.NewRat(int64(file.Calls), 1)
	case file.Calls == 0 && file.Sum != "" && file.Max != "":
		var err error
		if b.Sum, err = env.Amount(file.Sum); err != nil {
			at.in("sum").Errorf("%v", err)
			return b, false
		}
		b.Max, _ = new(big.Rat).SetString(string(file.Max)) // the decoder has checked it
	default:
		at.Errorf("a budget has either calls, or sum and max; write it as in {calls: 20, per: 1h} or {sum: json.amount, max: 100000, per: 24h}")
	}
	return b, b.Max != nil
}

func (file *actionFile) asksForSession() bool {
	return file.Approval == events.AskSession ||
		slices.ContainsFunc(file.Conditions, func(c conditionFile) bool { return c.Approval == events.AskSession })
}

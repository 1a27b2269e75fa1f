package routing

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Budget bounds the calls of an action that go without a reviewer, in any span of the length Per.
type Budget struct {
	Action   string
	Sum      *expr.Expression // nil if it counts calls
	Max      *big.Rat
	Per      events.Duration
	ByCaller bool
}

// String describes the budget, as in "20 calls per 1h".
func (b *Budget) String() string {
	text := Decimal(b.Max) + " calls"
	if b.Sum != nil {
		text = Decimal(b.Max) + " of " + b.Sum.String()
	} else if b.Max.Cmp(oneCall) == 0 {
		text = "1 call"
	}
	if text += " per " + b.Per.Brief(); b.ByCaller {
		text += " for each agent"
	}
	return text
}

// Account names the count that a caller's calls go into. A change of Max leaves it as it is.
func (b *Budget) Account(caller string) string {
	parts := []string{b.Action, b.Per.String(), "", ""}
	if b.ByCaller {
		parts[2] = caller
	}
	if b.Sum != nil {
		parts[3] = b.Sum.String()
	}
	return strings.Join(parts, "/")
}

// Decimal writes an amount exactly.
func Decimal(amount *big.Rat) string {
	digits, _ := amount.FloatPrec() // amounts are decimals, so it is exact
	return amount.FloatString(digits)
}

// Charge is what a call takes from a budget if it goes without a reviewer.
type Charge struct {
	Budget  *Budget
	Account string
	Amount  *big.Rat
}

var oneCall = big.NewRat(1, 1)

// charge notes what the call would take from each budget. A call without a proper amount asks.
func (plan *Plan) charge(budgets []Budget, facts *expr.Facts, caller string) {
	for i := range budgets {
		b, amount := &budgets[i], oneCall
		var err error
		if b.Sum != nil {
			amount, err = b.Sum.Amount(facts)
		}
		switch {
		case err != nil:
			plan.Reasons.MustAsk = append(plan.Reasons.MustAsk, fmt.Sprintf("gives no amount for the budget of %s (%v)", b, err))
		case amount.Sign() < 0:
			plan.Reasons.MustAsk = append(plan.Reasons.MustAsk, "gives a negative amount for the budget of "+b.String())
		default:
			plan.Charges = append(plan.Charges, Charge{b, b.Account(caller), amount})
		}
	}
}

// OverBudget makes the call ask, since it would exceed a budget.
func (plan *Plan) OverBudget(b *Budget) {
	plan.Reasons.MustAsk = append(plan.Reasons.MustAsk, "would exceed the budget of "+b.String())
	plan.Policy.OverBudget = true
	plan.settle()
}

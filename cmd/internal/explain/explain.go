// Package explain says how a configuration would treat a call.
package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
	"github.com/inturn-gateway/inturn/projections/text"
)

// Explanation is what a call would get. One that is denied has only Action, Approval and Why.
type Explanation struct {
	Action   string          `json:"action,omitzero"`
	Lane     string          `json:"lane,omitzero"`
	Approval events.Approval `json:"approval"`
	Read     bool            `json:"read"`
	Why      string          `json:"why"`
	Warning  string          `json:"warning,omitzero"`
	// Budgets says what the call counts for if it goes without a reviewer. It asks if one has too little left.
	Budgets []string `json:"budgets,omitzero"`

	Call   *api.Call      `json:"call,omitzero"` // without its body or stdin
	Policy *events.Policy `json:"policy,omitzero"`
}

// Request explains a request. Its error is the *api.Problem that the gateway would answer with.
func Request(cfg *config.Config, request *api.Request, origin routing.Origin) (Explanation, error) {
	plan, err := cfg.RouteFrom(request, origin)
	if denial, ok := errors.AsType[*channels.Denial](err); ok {
		return Explanation{Action: denial.Action, Approval: events.Deny, Why: denial.Error()}, nil
	} else if err != nil {
		return Explanation{}, err
	}
	p := &plan.Policy
	e := Explanation{
		Action: p.Action, Lane: plan.Lane, Approval: p.Approval, Read: p.Read, Why: p.Why, Policy: p,
		Call: new(describe.ShowHead(plan.Call, p.Timeout)),
	}
	for _, charge := range plan.Charges {
		e.Budgets = append(e.Budgets, routing.Decimal(charge.Amount)+" towards "+charge.Budget.String())
	}
	if action := cfg.Actions[p.Action]; action != nil {
		e.Warning = action.Hazard()
	}
	return e, nil
}

// String writes a line for each fact that applies.
func (e Explanation) String() string {
	var b strings.Builder
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%-12s %s\n", label, text.Visible(value))
		}
	}
	row("action", cmp.Or(e.Action, "(none)"))
	row("lane", e.Lane)
	row("approval", string(e.Approval))
	row("why", e.Why)
	for _, budget := range e.Budgets {
		row("counts as", budget)
	}
	if c, p := e.Call, e.Policy; c != nil {
		row("params", text.Params(p.Params))
		row("sends", describe.Line(*c))
		row("to", c.Destination)
		for _, name := range slices.Sorted(maps.Keys(c.FixedHeaders)) {
			row("adds header", name+": "+c.FixedHeaders[name])
		}
		row("ticket field", c.TicketField)
		row("reviewers", strings.Join(p.Reviewers, ", "))
		row("timeout", p.Timeout.String())
		row("lost answer", e.lostAnswer())
		if p.Until != nil && !p.NeedsReceipt() {
			row("until", fmt.Sprintf("%s of GET %s is %s", p.Until.Field, p.Until.Get,
				strings.Join(slices.Concat(p.Until.Succeeded, p.Until.Failed), " or ")))
		}
	}
	row("warning", e.Warning)
	return b.String()
}

func (e Explanation) lostAnswer() string {
	switch {
	case e.Read:
		return ""
	case e.Policy.NeedsReceipt():
		return "the target is asked whether the call took effect; unknown only if it cannot say"
	case e.Call.IdempotencyHeader != "" && e.Policy.Attempts > 1:
		return fmt.Sprintf("up to %d attempts with one %s, then unknown", e.Policy.Attempts, e.Call.IdempotencyHeader)
	default:
		return "unknown, which holds the lane until a reviewer resolves it"
	}
}

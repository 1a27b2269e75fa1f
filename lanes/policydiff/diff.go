// Package policydiff routes the calls in a log under another configuration, and reports those that
// it would treat differently.
package policydiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/budget"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/routing"
	"github.com/inturn-gateway/inturn/projections"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Report says what a configuration would have changed.
type Report struct {
	Calls   int      `json:"calls"`   // that were compared
	Changed int      `json:"changed"` // of those
	Erased  int      `json:"erased"`  // calls that could not be compared, as their requests are gone
	Changes []Change `json:"changes"` // the most frequent first
}

// Change is one way in which calls would be treated differently.
type Change struct {
	Kind     Kind      `json:"kind"`
	Was      Treatment `json:"was"`
	Now      Treatment `json:"now"`
	Calls    int       `json:"calls"`
	Examples []Example `json:"examples"`
}

// Kind sums up a change. If several apply, it is the first of these.
type Kind string

// The kinds of change.
const (
	Refused    Kind = "refused"
	Allowed    Kind = "allowed"    // it would go without a reviewer
	Stricter   Kind = "stricter"   // it would need an approval that it did not
	Looser     Kind = "looser"     // it would need less
	Moved      Kind = "moved"      // to another lane
	Redirected Kind = "redirected" // to another destination
	Renamed    Kind = "renamed"    // it would match another action
)

// Treatment is what a configuration does with a call.
type Treatment struct {
	Action    string          `json:"action,omitzero"`
	Approval  events.Approval `json:"approval"`
	Quorum    int             `json:"quorum,omitzero"`
	Reviewers string          `json:"reviewers,omitzero"` // separated by commas
}

// Example is one of the calls.
type Example struct {
	Ref    string    `json:"ref"`
	Time   time.Time `json:"time"`
	Caller string    `json:"caller"`
	Call   string    `json:"call"`
	Lane   string    `json:"lane,omitzero"` // that it would take
	Why    string    `json:"why"`           // under the new configuration
}

// Options choose what is reported.
type Options struct {
	Since    time.Time // earlier calls only count towards budgets
	Examples int       // for each change
}

// Compare reads the accepted calls of a log in order, each as its caller made it at its time.
func Compare(ctx context.Context, log events.Log, key *events.ReadingKey, cfg *config.Config, options Options) (*Report, error) {
	c := comparison{config: cfg, options: options, found: map[changeKey]int{}, report: Report{Changes: []Change{}}}
	hasBudgets := slices.ContainsFunc(slices.Collect(maps.Values(cfg.Actions)), func(a *routing.Action) bool { return len(a.Budgets) > 0 })
	open := func(record *events.Record) (*events.Event, error) {
		if byGrant := record.Kind == events.Approved && record.Link != 0; record.Kind != events.Accepted && (!byGrant || !hasBudgets) {
			return nil, nil
		}
		e, err := key.Open(record)
		if err == nil && hasBudgets {
			err = projections.FillErased(ctx, log, key, record, &e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d cannot be read: %w; name this log's key with --key", record.Lane, record.Ticket, err)
		}
		return &e, nil
	}
	for next, err := range index.Merge(ctx, log, open) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			return nil, fmt.Errorf("%w; `inturn audit verify` says more", err)
		} else if err = cmp.Or(err, next.OpenErr); err != nil {
			return nil, err
		}
		e := next.Event
		if e == nil {
			continue
		}
		if e.Kind == events.Accepted && !e.Erased {
			c.add(e)
			continue
		}
		if e.Kind == events.Accepted && !e.Time.Before(options.Since) {
			c.report.Erased++
		}
		// Erased calls, and those that a grant approved while they waited, count as the log records them.
		c.budgets.Replay(e.Charged(), e.Time)
	}
	slices.SortStableFunc(c.report.Changes, func(a, b Change) int { return cmp.Compare(b.Calls, a.Calls) })
	return &c.report, nil
}

type comparison struct {
	config  *config.Config
	options Options
	budgets budget.Ledger
	report  Report
	found   map[changeKey]int // where each change is in the report
}

type changeKey struct {
	kind     Kind
	was, now Treatment
}

func (c *comparison) add(accepted *events.Event) {
	plan := c.route(accepted)
	if accepted.Time.Before(c.options.Since) {
		return
	}
	c.report.Calls++
	kind := classify(accepted, &plan)
	if kind == "" {
		return
	}
	key := changeKey{kind, treatment(&accepted.Admission.Policy), treatment(&plan.Policy)}
	at, seen := c.found[key]
	if !seen {
		at, c.found[key] = len(c.report.Changes), len(c.report.Changes)
		c.report.Changes = append(c.report.Changes, Change{Kind: kind, Was: key.was, Now: key.now, Examples: []Example{}})
	}
	change := &c.report.Changes[at]
	c.report.Changed++
	if change.Calls++; len(change.Examples) < c.options.Examples {
		change.Examples = append(change.Examples, Example{
			Ref: api.Ref{Lane: accepted.Lane, Ticket: accepted.Ticket}.String(), Time: accepted.Time, Caller: accepted.Actor,
			Call: describe.Line(describe.ShowCall(&accepted.Admission.Call, 0)), Lane: plan.Lane, Why: plan.Policy.Why,
		})
	}
}

// route gives a call that the configuration refuses the approval Deny, and the refusal as its reason.
func (c *comparison) route(accepted *events.Event) routing.Plan {
	was := accepted.Admission
	plan, err := c.config.Reroute(was, routing.Origin{Caller: accepted.Actor, Time: accepted.Time})
	agent := slices.IndexFunc(c.config.Tokens, func(t events.Token) bool { return t.Name == accepted.Actor })
	if err == nil && agent >= 0 && !routing.Permits(c.config.Tokens[agent], plan.Call.Target, plan.Policy.Action) {
		err = errors.New(accepted.Actor + " may not make this call")
	}
	if err != nil {
		return routing.Plan{Policy: events.Policy{Approval: events.Deny, Why: err.Error()}}
	}
	// A grant met the call if it was charged though it asked, or if only a budget kept grants from it.
	granted := was.Policy.Approval != events.Allow && was.Charges != nil || was.Policy.NoGrant
	if len(plan.Charges) > 0 && (plan.Policy.Approval == events.Allow || granted) {
		if _, exceeded := c.budgets.Claim(plan.Charges, accepted.Time).Take(accepted.Time); exceeded != nil {
			plan.OverBudget(exceeded)
		}
	}
	return plan
}

func classify(accepted *events.Event, plan *routing.Plan) Kind {
	switch was, now := &accepted.Admission.Policy, &plan.Policy; {
	case now.Approval == events.Deny:
		return Refused
	case now.Approval == events.Allow && was.Approval != events.Allow:
		return Allowed
	case routing.Stricter(now, was):
		return Stricter
	case routing.Stricter(was, now):
		return Looser
	case plan.Lane != accepted.Lane:
		return Moved
	case plan.Call.Destination != accepted.Admission.Call.Destination:
		return Redirected
	case now.Action != was.Action:
		return Renamed
	default:
		return ""
	}
}

func treatment(p *events.Policy) Treatment {
	if p.Approval == events.Allow {
		return Treatment{Action: p.Action, Approval: p.Approval}
	}
	return Treatment{Action: p.Action, Approval: p.Approval, Quorum: p.Quorum, Reviewers: strings.Join(p.Reviewers, ",")}
}

func (t Treatment) String() string {
	if t.Approval == events.Deny {
		return "refused"
	}
	words := []string{cmp.Or(t.Action, "no action"), string(t.Approval)}
	if t.Quorum > 1 {
		words = append(words, fmt.Sprint("quorum ", t.Quorum))
	}
	if t.Reviewers != "" {
		words = append(words, "by "+t.Reviewers)
	}
	return strings.Join(words, ", ")
}

package routing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Origin is who asks for a call, and when.
type Origin struct {
	Caller string
	Time   time.Time
}

// Condition gives the calls of an action for which When holds another approval than the action's own.
type Condition struct {
	When      *expr.Expression
	Approval  events.Approval
	Quorum    int      // the action's, unless the condition sets one
	Reviewers []string // nil unless the condition names some
	Reason    string
}

// Variables returns what the expressions of a channel's actions may use.
func Variables(channel *channels.Info) map[string]expr.Type {
	return channels.Overlay(channel.Facts, map[string]expr.Type{"caller": expr.Text, "params": expr.Fields})
}

func newFacts(request channels.Request, params map[string]string, origin Origin) *expr.Facts {
	return &expr.Facts{Now: origin.Time, Lookup: func(name string) expr.Value {
		switch name {
		case "caller":
			if origin.Caller == "" {
				return expr.Unreadable("no caller is named")
			}
			return expr.String(origin.Caller)
		case "params":
			return expr.Strings(params)
		default:
			return request.Fact(name)
		}
	}}
}

// finding is a condition that holds for a call, or that cannot be evaluated.
type finding struct {
	*Condition
	failure error
}

func evaluate(conditions []Condition, facts *expr.Facts) (found []finding) {
	for i := range conditions {
		if holds, err := conditions[i].When.Holds(facts); holds || err != nil {
			found = append(found, finding{&conditions[i], err})
		}
	}
	return found
}

func (f finding) String() string {
	if f.failure != nil {
		return fmt.Sprintf("the condition `%s` cannot be evaluated (%v)", f.When, f.failure)
	}
	if f.Reason != "" {
		return fmt.Sprintf("the condition `%s` holds (%s)", f.When, f.Reason)
	}
	return fmt.Sprintf("the condition `%s` holds", f.When)
}

// requirement is what a call needs before it may be sent.
type requirement struct {
	approval events.Approval
	approvers
}

func requirementOf(p *events.Policy) requirement { return requirement{p.Approval, approversOf(p)} }

// and returns the least that satisfies both.
func (r requirement) and(c *Condition) requirement {
	if c.Approval.StricterThan(r.approval) {
		r.approval = c.Approval
	}
	if c.Approval != events.Allow {
		r.approvers, _ = r.approvers.and(approvers{c.Quorum, c.Reviewers})
	}
	return r
}

// exceeds reports whether r asks for something that other does not.
func (r requirement) exceeds(other requirement) bool {
	narrower := r.reviewers != nil && (len(r.reviewers) == 0 || r.reviewers.Excludes(other.reviewers))
	return r.approval.StricterThan(other.approval) || r.approval != events.Allow && (r.quorum > other.quorum || narrower)
}

// Stricter reports whether the policy p asks for an approval that the policy other does not.
func Stricter(p, other *events.Policy) bool { return requirementOf(p).exceeds(requirementOf(other)) }

// merge gives what the findings together require, in place of own. With onlyTighten they can only add to it.
func merge(own requirement, found []finding, onlyTighten bool) requirement {
	if len(found) == 0 {
		return own
	}
	merged := requirement{approval: events.Allow}
	if onlyTighten {
		merged = own
	}
	for _, f := range found {
		merged = merged.and(f.Condition)
	}
	merged.quorum = cmp.Or(merged.quorum, own.quorum)
	if merged.reviewers == nil {
		merged.reviewers = own.reviewers
	}
	return merged
}

// deciding returns the findings that a person needs to see to understand the merged requirement.
func deciding(found []finding, merged requirement) (reasons []string) {
	for _, f := range found {
		if f.Approval == merged.approval || f.failure != nil && merged.approval != events.Deny {
			reasons = append(reasons, f.String())
		}
	}
	return reasons
}

// applyConditions changes a call's policy as the conditions of its action say, and returns why. A
// write that matches no action takes those of the actions that it resembles, where they tighten.
func (table *Table) applyConditions(m *match, policy *events.Policy, facts *expr.Facts, factsOf func(params map[string]string) *expr.Facts) (because []string, _ error) {
	var found []finding
	own, onlyTighten := requirementOf(policy), m.Action == nil
	if m.Action != nil {
		found = evaluate(table.Actions[m.Action.Name].Conditions, facts)
		onlyTighten = slices.ContainsFunc(found, func(f finding) bool { return f.failure != nil })
	}
	for a, params := range m.resembled() {
		action := table.Actions[a.Name]
		if action.Approval == events.Deny && action.Conditions != nil {
			return nil, channels.Deny(a.Name, "the call resembles the action %s, which is denied unless a condition holds; "+
				"make the call as that action spells it", a.Name)
		}
		found = append(found, evaluate(action.Conditions, factsOf(params))...)
	}
	merged := merge(own, found, onlyTighten)
	because = deciding(found, merged)
	switch {
	case merged.approval == events.Deny && len(because) == 0:
		return nil, channels.Deny(policy.Action, "the action %s is denied, apart from calls that meet one of its conditions%s", policy.Action, failures(found))
	case merged.approval == events.Deny:
		return nil, channels.Deny(policy.Action, "the call is denied because %s", strings.Join(because, ", and "))
	case merged.approval != events.Allow && merged.reviewers != nil && merged.reviewers.Most() < merged.quorum:
		return nil, channels.Deny(policy.Action, "nobody could approve the call: %s, and too few reviewers are in all their lists", strings.Join(because, ", and "))
	}
	policy.Approval, policy.Quorum, policy.Reviewers = merged.approval, merged.quorum, merged.reviewers
	policy.NoGrant = policy.NoGrant || merged.exceeds(own) && merged.approval == events.Ask
	return because, nil
}

func failures(found []finding) (text string) {
	for _, f := range found {
		if f.failure != nil {
			text += "; " + f.String()
		}
	}
	return text
}

// DeniedAt asks again, for a call that was accepted earlier, the conditions that deny by the time.
func (table *Table) DeniedAt(admission *events.Admission, origin Origin) error {
	if t := table.Targets[admission.Call.Target]; t == nil || !t.DeniesByTime {
		return nil
	}
	_, err := table.Reroute(admission, origin)
	return err
}

package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Preview returns what a ticket's call will change, and how far that can be trusted.
func Preview(t *api.Ticket) []section.Section {
	p := t.Preview
	switch {
	case t.Previewing:
		return section.Of("preview", section.Note, "is being taken. The ticket can be approved once it is here.")
	case p == nil:
		return nil
	}
	afterLabel, whole := "afterwards", slices.Clip[[]section.Section]
	if p.Basis == events.FromPlan {
		afterLabel = "plan"
	}
	if p.Diff != "" {
		whole = section.Minor
	}
	return slices.Concat(
		section.Of("reopened", section.Warning, reopening(t)),
		section.Of("changed since the approval", section.Diff, p.Drift),
		section.Of("preview", section.Warning, failure(p)),
		section.Of("error", section.Text, p.Error),
		section.Of("preview", section.Warning, strings.Join(cautions(t), " ")),
		section.Of("preview", section.Note, source(p)),
		section.Of("difference", section.Diff, p.Diff),
		whole(section.Of("now", section.Text, p.Before)),
		whole(section.Of(afterLabel, section.Text, p.After)),
		section.Of("ignores", section.Note, strings.Join(p.Ignored, ", ")),
		section.Of("adds", section.Note, precondition(p)),
	)
}

func reopening(t *api.Ticket) string {
	switch p := t.Preview; {
	case !t.Reopened:
		return ""
	case !p.Compared:
		return "Reopened: when its turn came the resource could not be read, so it was not sent on the earlier approval."
	case p.Drift == "":
		return "Reopened: the resource changed after the approval, in a part that is hidden or not shown here."
	default:
		return "Reopened: the resource changed after the approval, so it was not sent on that approval."
	}
}

func failure(p *api.Preview) string {
	switch {
	case p.Error == "":
		return ""
	case p.Compared:
		return "The preview could not learn what the call will do."
	default:
		return "The preview failed. An approval sends the call whatever state the resource is in."
	}
}

func cautions(t *api.Ticket) []string {
	p := t.Preview
	sentences := slices.Clone(p.Remarks)
	if p.TakenBehind != 0 && t.State.Unsent() {
		earlier := fmt.Sprintf("ticket %d", p.TakenBehind)
		if p.TakenBehind+1 < t.Ticket {
			earlier = fmt.Sprintf("tickets %d to %d", p.TakenBehind, t.Ticket-1)
		}
		if sentences = append(sentences, "This preview was taken before "+earlier+" ran."); p.Compared {
			sentences = append(sentences, "If the resource differs when its turn comes, the card comes back.")
		}
	}
	if p.Truncated {
		sentences = append(sentences, "The preview is too long, and its end is not shown.")
	}
	return sentences
}

// source completes "Preview …".
func source(p *api.Preview) string {
	var sentences []string
	switch {
	case p.Removes:
		sentences = []string{"from a read: the call deletes the resource."}
	case p.Basis == events.FromDryRun:
		sentences = []string{"from the target's own dry run."}
	case p.Basis == events.FromPlan:
		return "from the target's plan. Its numbers are estimates, and it is not compared before the send."
	case p.Basis == events.FromRequest:
		sentences = []string{"from the request, set against the current state. That is all it knows: the target may do more, or less."}
	case p.Compared:
		sentences = []string{"of the current state only."}
	default:
		return ""
	}
	switch {
	case p.Absent && p.Removes:
		sentences = append(sentences, "The read did not find it.")
	case p.Absent:
		sentences = append(sentences, "The resource does not exist yet.")
	case p.Basis != "" && p.Diff == "":
		sentences = append(sentences, "It shows no difference.")
	}
	return strings.Join(sentences, " ")
}

func precondition(p *api.Preview) string {
	if p.Precondition == "" {
		return ""
	}
	return "the header " + p.Precondition + ", so the target refuses the write if the resource changes after the last read"
}

// Check returns the latest answer of a ticket's check, or nothing for nil.
func Check(c *api.Check) []section.Section {
	if c == nil {
		return nil
	}
	return slices.Concat(
		section.Of("check", section.Note, c.Note),
		section.Of("error", section.Text, c.Error),
		section.Of("answered", section.Note, Verdict(c.Result)),
		Result(c.Result),
	)
}

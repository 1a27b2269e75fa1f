package auditor

import (
	"fmt"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/text"
)

// maxErasures bounds the erasures that a verdict shows to people.
const maxErasures = 100

// Describe writes a verdict for people.
func Describe(v *audit.Verdict) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(text.Visible(fmt.Sprintf(format, args...)) + "\n") }
	if v.Sound {
		line("sound: %s", Extent(v))
	} else {
		line("damaged: %s", text.Count(len(v.Faults)+v.MoreFaults, "fault"))
	}
	for _, fault := range v.Faults {
		line("  %s", describeFault(fault))
	}
	if v.MoreFaults > 0 {
		line("  and %d more", v.MoreFaults)
	}
	line("log: %s", v.Log)
	if v.Signer != "" {
		line("signer: %s", v.Signer)
	}
	for _, restore := range v.Restores {
		line("restored: from a backup, at position %d of the control lane, %s", restore.Position, restore.Time.Format(time.RFC3339))
	}
	for _, recovery := range v.Recoveries {
		line("recovered: %s", describeRecovery(recovery))
	}
	for _, erasure := range v.Erasures[:min(len(v.Erasures), maxErasures)] {
		line("erased: %s", describeErasure(erasure))
	}
	if len(v.Erasures) > maxErasures {
		line("erased: more, which --json lists")
	}
	claims := func(title string, claims []audit.Claim) {
		if len(claims) > 0 {
			line("%s:", title)
		}
		for _, claim := range claims {
			line("  - %s", claim.Detail)
		}
	}
	claims("proven", v.Proven)
	claims("not proven", v.Unproven)
	return b.String()
}

// Extent says how much a verdict is about.
func Extent(v *audit.Verdict) string {
	//nolint:gosec // No log has more events than an int counts.
	return fmt.Sprintf("%s and %s in %s", text.Count(int(v.Events), "event"), text.Count(int(v.Tickets), "ticket"), text.Count(v.Lanes, "lane"))
}

func describeFault(f audit.Fault) string {
	detail := fmt.Sprintf("%s (broken promise: %s)", f.Detail, f.Promise)
	if f.Lane == "" {
		return detail
	}
	return fmt.Sprintf("lane %s, position %d: %s", f.Lane, f.Position, detail)
}

func describeRecovery(r audit.Recovery) string {
	s := fmt.Sprintf("lane %s went on from position %d at position %d, %s", r.Lane, r.After, r.Position, r.Time.Format(time.RFC3339))
	if r.Damage != "" {
		s += "; in between: " + r.Damage
	}
	return s
}

func describeErasure(e audit.Erasure) string {
	s := e.Ref
	if e.Tickets > 1 {
		s += fmt.Sprintf(" and the %d after it", e.Tickets-1)
	}
	s += fmt.Sprintf(", by %s, %s", e.By, e.Time.Format(time.RFC3339))
	if e.Reason != "" {
		s += ": " + text.Quote(e.Reason)
	}
	return s
}

// DescribeCard writes a replayed card as of a time. Without the key it has no more than a state.
func DescribeCard(card api.Ticket, now time.Time) string {
	if card.Digest == "" {
		return text.Headline(card)
	}
	return text.Card(card, text.CardOptions{Now: now})
}

// DescribeLane writes a replayed lane on one line. Its times are absolute, since "ago" would be
// counted from the wrong moment.
func DescribeLane(l api.Lane) string {
	s := fmt.Sprintf("%s: position %d, last ticket %d, %d open", l.Lane, l.Position, l.LastTicket, l.Open)
	if l.Head != 0 {
		s += fmt.Sprintf(", head %d %s since %s", l.Head, l.HeadState, l.HeadSince.Format(time.RFC3339))
	}
	if l.Paused {
		s += ", paused"
	}
	if l.Damage != "" {
		s += ", damaged: " + l.Damage
	}
	return text.Visible(s)
}

// DescribeSession writes a replayed session on one line.
func DescribeSession(session api.Session) string {
	facts := []string{fmt.Sprintf("%s: %s, calls %d, the last at %s", session.ID, session.State, session.Calls, session.LastCall.Format(time.RFC3339))}
	if session.Agent != "" {
		facts = append(facts, "agent "+session.Agent)
	}
	if session.Name != "" {
		facts = append(facts, "name "+text.Quote(session.Name))
	}
	for _, grant := range session.Grants {
		facts = append(facts, fmt.Sprintf("grant %s(%s) until %s", grant.Action, text.Params(grant.Params), grant.Until.Format(time.RFC3339)))
	}
	return text.Visible(strings.Join(facts, ", "))
}

package projections

import (
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// note says what a ticket waits for or what its agent should do next. It quotes no user's text, so
// every front end may show it as it is.
func note(card *api.Ticket, l *lanes.Lane, t *lanes.Ticket) string {
	switch t.State {
	case lanes.Pending:
		if t.Reopened() && len(t.Votes) == 0 {
			return "Reopened: the resource is not known to be as it was when this was approved. Waiting for a new decision."
		}
		if card.Quorum > 1 {
			return fmt.Sprintf("Waiting for reviewers: %d of %d have approved.", len(t.Votes), card.Quorum)
		}
		return "Waiting for a reviewer's decision."
	case lanes.Approved:
		return approvedNote(card, l, t)
	case lanes.Dispatched:
		return dispatchedNote(t, card.Paused)
	case lanes.Unknown:
		return "Sent, outcome unknown: it may have been applied. Do not repeat the call. The lane is held until a reviewer resolves it."
	case lanes.Succeeded, lanes.Failed:
		return outcomeNote(card, t)
	case lanes.Rejected:
		return "Rejected by a reviewer and never sent. Do not repeat the call; follow the reviewer's reason."
	case lanes.Expired:
		return "Expired and never sent. Ask again only if it is still needed."
	case lanes.Cancelled:
		return "Cancelled and never sent. Read the reason before you ask again."
	default:
		return "Abandoned by a reviewer: it may or may not have been applied. Check the target before you repeat the call."
	}
}

func approvedNote(card *api.Ticket, l *lanes.Lane, t *lanes.Ticket) string {
	switch head := l.Ticket(card.WaitingFor); {
	case head != nil && head.State == lanes.Unknown:
		return fmt.Sprintf("Approved, waiting for %d, whose unknown outcome holds the lane. Not sent yet.", head.Number)
	case head != nil:
		return fmt.Sprintf("Approved, waiting for %d. Not sent yet.", head.Number)
	case card.Paused:
		return "Approved, waiting for a pause or a drain to end. Not sent yet."
	case len(card.After) > 0:
		return fmt.Sprintf("Approved, waiting for %s to succeed. Not sent yet.", strings.Join(card.After, ", "))
	case isClaimedRead(t):
		return fmt.Sprintf("Approved, not sent yet. A call that claims to be a read waits while lane %s is paused.", t.Admission().Call.Target)
	default:
		return "Approved and next in turn. Not sent yet."
	}
}

func isClaimedRead(t *lanes.Ticket) bool {
	a := t.Admission()
	return a != nil && a.Policy.ReadClaimed
}

func needsReceipt(t *lanes.Ticket) bool {
	a := t.Admission()
	return a != nil && a.Policy.NeedsReceipt()
}

func dispatchedNote(t *lanes.Ticket, paused bool) string {
	switch {
	case paused:
		return fmt.Sprintf("Attempt %d gave no outcome. Waiting for a pause or a drain to end.", t.Attempt)
	case t.Phase == lanes.Polling && needsReceipt(t):
		return "Committing. Waiting for the target to say whether it took effect."
	case t.Phase == lanes.Polling:
		return "Accepted by the target, not finished. Waiting for the work to end."
	case t.Phase == lanes.Idle && !t.InDoubt && t.Result != nil:
		return fmt.Sprintf("The target turned attempt %d away for now. Waiting to try again.", t.Attempt)
	case t.Phase == lanes.Idle:
		return fmt.Sprintf("Attempt %d gave no outcome. Waiting to try again.", t.Attempt)
	default:
		return "Sent. Waiting for the target's answer."
	}
}

func outcomeNote(card *api.Ticket, t *lanes.Ticket) string {
	switch succeeded := t.State == lanes.Succeeded; {
	case succeeded && t.Resolution != nil && t.Resolution.Via == lanes.ViaCheck:
		return "Succeeded: the answer was lost, and a check of the target found that it was applied."
	case succeeded && t.Resolution != nil:
		return "Succeeded: a reviewer found that it was applied."
	case t.Resolution != nil:
		return "Failed: a reviewer found that it was not applied. It is safe to ask again."
	case describe.Unfinished(card):
		return "Accepted, not finished: the target answered " + describe.Verdict(card.Result) + " and may still be at work."
	case succeeded:
		return "Succeeded."
	case isClaimedRead(t):
		return "Failed, but it may have run, and only its agent said that it changes nothing. Check the target before you ask again."
	case needsReceipt(t):
		return "Failed, and was not committed. The detail says why."
	case t.Poll != nil:
		return "Failed: the target took the call and later reported that the work failed."
	case t.Result != nil:
		return "Failed. Read the target's answer before you ask again."
	default:
		return "Failed, with no result. The detail says why."
	}
}

func erasedNote(t *lanes.Ticket) string {
	if t.Accepted.Erased {
		return fmt.Sprintf("Ended as %s. Its request and its answer have since been erased.", t.State)
	}
	return fmt.Sprintf("Ended as %s. Its answer has since been erased; to read again, ask anew.", t.State)
}

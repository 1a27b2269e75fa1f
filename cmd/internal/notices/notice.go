package notices

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/text"
)

// excerptBytes is how much of an agent's call and of its reason a notice quotes.
const excerptBytes = 300

// ticketSummary is all that a notice says of a ticket. It leaves out the query, the headers, the body and
// the answer, where an agent or a target may have put something private.
type ticketSummary struct {
	Ref       string    `json:"ref"`
	Lane      string    `json:"lane"`
	Ticket    uint64    `json:"ticket"`
	State     api.State `json:"state"`
	Action    string    `json:"action,omitzero"`
	Caller    string    `json:"caller,omitzero"`
	Target    string    `json:"target,omitzero"`
	Call      string    `json:"call,omitzero"`
	Reason    string    `json:"reason,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Reviewers []string  `json:"reviewers,omitzero"`
	Withheld  bool      `json:"withheld,omitzero"` // the receiver is not among the reviewers
	Reopened  bool      `json:"reopened,omitzero"`
	URL       string    `json:"url"`

	changedAt time.Time
}

func summarize(card *api.Ticket) ticketSummary {
	return ticketSummary{
		Ref: card.Ref, Lane: card.Lane, Ticket: card.Ticket, State: card.State,
		Action: card.Action, Caller: card.Caller, Target: card.Request.Target,
		Call: excerpt(describe.PublicLine(card.Request)), Reason: excerpt(card.Reason),
		ExpiresAt: card.ExpiresAt, Reopened: card.Reopened, Reviewers: card.Reviewers, changedAt: card.ChangedAt,
	}
}

// excerpt copies, so that a long request is not kept alive by its start.
func excerpt(s string) string { return strings.Clone(text.Visible(text.Shorten(s, excerptBytes))) }

type notice struct {
	kind config.NoticeKind
	at   time.Time
	ticketSummary
}

// id is the same for each attempt at a notice, also after a restart.
func (n *notice) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", n.kind, n.Ref, n.changedAt.UnixMilli()))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// headline says what happened, after the ticket's ref and in the gateway's own words.
func (n *notice) headline() string {
	switch n.kind {
	case config.NoticeHeld:
		return "was sent and its outcome is unknown. It holds its lane until a reviewer resolves it."
	case config.NoticeExpiring:
		return "expires in " + text.Span(n.ExpiresAt.Sub(n.at)) + " unless a reviewer decides."
	}
	if n.Reopened {
		return "needs a new decision: its resource is not known to be as it was when it was approved."
	}
	return "needs a decision."
}

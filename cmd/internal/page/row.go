package page

import (
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
	"github.com/inturn-gateway/inturn/projections/text"
)

// lineBytes is how much of a call a row carries.
const lineBytes = 160

// row is a ticket as a list shows it. It leaves out the bodies, so that many thousands load at once.
type row struct {
	Lane       string    `json:"lane"`
	Ticket     uint64    `json:"ticket"`
	State      api.State `json:"state"`
	Unfinished bool      `json:"unfinished,omitzero"`
	Reopened   bool      `json:"reopened,omitzero"`
	Action     string    `json:"action,omitzero"`
	Caller     string    `json:"caller"`
	Target     string    `json:"target"`
	Line       string    `json:"line"`
	AcceptedAt time.Time `json:"accepted_at"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
	Quorum     int       `json:"quorum,omitzero"`
	Votes      int       `json:"votes,omitzero"`
	Withheld   bool      `json:"withheld,omitzero"`
	Mine       bool      `json:"mine,omitzero"` // it waits for something that this reviewer can give
}

func (p *page) appendRows(rows []row, who gateway.Caller, tickets ...api.Ticket) []row {
	for i := range tickets {
		t := &tickets[i]
		waits := t.State == lanes.Unknown || t.State == lanes.Pending && !slices.Contains(t.EndorsedBy, who.Name)
		line := "For " + strings.Join(t.Reviewers, ", ")
		if !t.Withheld {
			line = describe.Line(t.Request)
		}
		rows = append(rows, row{
			Lane: t.Lane, Ticket: t.Ticket, State: t.State, Unfinished: describe.Unfinished(t), Reopened: t.Reopened,
			Action: t.Action, Caller: t.Caller, Target: t.Request.Target, Line: shorten(line), Withheld: t.Withheld,
			AcceptedAt: t.AcceptedAt, ExpiresAt: t.ExpiresAt, Quorum: t.Quorum, Votes: len(t.EndorsedBy),
			Mine: waits && p.gw.MayDecide(who, t) == nil,
		})
	}
	return rows
}

func shorten(line string) string {
	if kept := text.Prefix(line, lineBytes); len(kept) < len(line) {
		return kept + "…"
	}
	return line
}

package text

import (
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Summary says on one Visible line where a ticket stands, why, and what to do next.
func Summary(t api.Ticket) string {
	line := t.Ref + " " + string(t.State)
	switch {
	case t.Behind != 0:
		line += fmt.Sprintf(" (behind %d)", t.Behind)
	case t.Result != nil:
		line += " (" + describe.Verdict(t.Result) + ")"
	}
	line += "."
	if t.Note != "" && !strings.EqualFold(t.Note, string(t.State)+".") {
		line += " " + t.Note
	}
	if t.Detail != "" {
		line += " Detail: " + Quote(t.Detail)
	}
	return Visible(line + reason(t.Decision) + reason(t.Resolution))
}

func reason(act *api.Act) string {
	switch {
	case act == nil || act.Reason == "":
		return ""
	case act.By == "":
		return " Reason: " + Quote(act.Reason)
	}
	return " Reason from " + act.By + ": " + Quote(act.Reason)
}

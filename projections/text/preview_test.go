package text_test

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

func TestACardShowsItsPreviewAsTheTargetsText(t *testing.T) {
	card := text.Card(api.Ticket{
		Ref: "prod:9", Ticket: 9, State: lanes.Pending, Reopened: true,
		Preview: &api.Preview{TakenBehind: 7, Compared: true, Change: events.Change{
			Basis: events.FromDryRun, Precondition: "If-Match",
			Drift: "--- approved\n+++ now\n@@ -1 +1 @@\n-replicas: 3\n+replicas: 5\n",
			Diff:  "--- now\n+++ afterwards\n@@ -1 +1 @@\n-replicas: 5\n+replicas: 7\x1b[2J\n",
		}},
	}, text.CardOptions{})
	for _, want := range []string{
		"prod:9 pending again", "Reopened: the resource changed", "    | -replicas: 3\n    | +replicas: 5\n", "    | +replicas: 7",
		"before tickets 7 to 8 ran", "own dry run", "the header If-Match",
	} {
		if !strings.Contains(card, want) || strings.Contains(card, "\x1b") {
			t.Errorf("the card lacks %q, or holds an escape:\n%s", want, card)
		}
	}
}

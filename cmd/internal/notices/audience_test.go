package notices

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestEachReceiverHearsOfItsOwnCards(t *testing.T) {
	cfg, err := config.Parse("inturn.yaml", fmt.Appendf(nil, `
reviewers: {bob: {token: {sha256: "%064d"}}}
groups:
  payments: {members: [bob], lanes: "customer-*"}
  docs: {lanes: "doc-*"}
notices:
  - {slack: {vault: all}}
  - {slack: {vault: customers}, lanes: "customer-*"}
  - {slack: {vault: payments}, groups: payments}
  - {slack: {vault: docs}, groups: docs}
`, 1))
	if err != nil {
		t.Fatal(err)
	}
	for card, want := range map[[2]string]string{
		{"doc-1"}:                        "whole - - whole",
		{"customer-1"}:                   "whole whole whole -",
		{"customer-1", "group:payments"}: "outline outline whole -",
		{"customer-1", "bob"}:            "outline outline outline -",
		{"customer-1", "group:docs"}:     "outline outline - -",
	} {
		n := notice{kind: config.NoticeCard, ticketSummary: ticketSummary{
			Ref: card[0] + ":1", Lane: card[0], Reviewers: strings.Fields(card[1]), Call: "s3cr3t", Reason: "s3cr3t",
		}}
		var got []string
		for i := range cfg.Notices {
			told, wanted := n.forReceiver(cfg, &cfg.Notices[i])
			sent, _ := json.Marshal([]any{told.ticketSummary, slackMessageOf(&told)})
			switch {
			case !wanted:
				got = append(got, "-")
			case strings.Contains(string(sent), "s3cr3t"):
				got = append(got, "whole")
			default:
				got = append(got, "outline")
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%v: the receivers hear %v, want %s", card, got, want)
		}
	}
}

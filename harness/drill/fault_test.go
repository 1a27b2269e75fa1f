package drill_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/harness/drill"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestTheDrillFailsOnAFaultyGateway(t *testing.T) {
	oneAction, err := config.Parse("one.yaml", []byte(`{targets: {docs: {url: "https://docs.example"}}, actions: {write: {target: docs, match: POST /write}}}`))
	if err != nil {
		t.Fatal(err)
	}
	overtook := `"2 dispatched" at position 4 overtook 1, which was pending`
	for fault, want := range map[string]map[string]string{
		noFault: {},
		sendsOnClick: {
			"overlap-a-first": "overtook 1", "overlap-b-first": "overtook 1", "overlap-at-once": "overtook 1", "overlap-jitter": "overtook 1",
			"reversed-approval": overtook, "first-rejected": overtook, "first-expired": "overtook 1", "second-cancelled": overtook, "lost-answer": overtook,
		},
		revivesCancelled:     {"second-cancelled": `"2 dispatched" at position 8 came when the ticket was cancelled`},
		releasesAfterUnknown: {"lost-answer": `"2 dispatched" at position 7 overtook 1, which was unknown`},
	} {
		binary := toyBinary(t, fault) // before any process starts, which could inherit the open script
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			out := t.TempDir()
			report, err := drill.Run(t.Context(), drill.Options{Binary: binary, Config: oneAction, Rounds: 1, Out: out})
			if err != nil {
				t.Fatal(err)
			}
			got := map[string]string{}
			for _, c := range report.Failed() {
				if got[c.Name] = strings.Join(c.Disagreements, "\n"); want[c.Name] != "" && strings.Contains(got[c.Name], want[c.Name]) {
					got[c.Name] = want[c.Name]
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("failed cases (-want +got):\n%s", diff)
			}
			if junit := readJUnit(t, out); junit.Failures != len(want) || len(junit.Messages) != len(want) {
				t.Errorf("junit.xml has %+v, want %d failures", junit, len(want))
			}
			if says := strings.Contains(read(t, filepath.Join(out, drill.HTMLFile)), "cases failed"); says != (len(want) > 0) {
				t.Errorf("the page says that cases failed: %t", says)
			}
		})
	}
}

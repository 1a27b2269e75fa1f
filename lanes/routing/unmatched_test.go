package routing_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestWritesCannotGoAroundTheirActions(t *testing.T) {
	c, err := config.Inspect("testdata/guarded.yaml")
	if err != nil {
		t.Fatal(err)
	}
	script, err := os.ReadFile("testdata/guarded.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(script)) {
		text, want, ok := strings.Cut(line, " => ")
		if !ok {
			continue
		}
		text, want = strings.TrimSpace(text), strings.TrimSpace(want)
		plan, err := c.Route(request(t, text))
		if err != nil {
			status, words, _ := strings.Cut(want, " ")
			if p := api.AsProblem(err); fmt.Sprint(p.Status) != status || !strings.Contains(p.Detail, words) {
				t.Errorf("%s\n got %d %s\nwant %s", text, p.Status, p.Detail, want)
			}
			continue
		}
		if got := fmt.Sprint(plan.Lane, " ", plan.Policy.Quorum, plan.Policy.Reviewers); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
		checkPlan(t, c, plan)
	}
}

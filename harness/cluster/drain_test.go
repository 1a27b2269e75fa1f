package cluster

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/lanes/client"
)

func TestOnlyTheActiveNodeIsDrainedAndItsSuccessorSends(t *testing.T) {
	t.Parallel()
	c := startTrio(t)
	active := c.whole()
	standby := active.others()[0]
	if said := standby.run("drain", "--config", "inturn.yaml"); !strings.Contains(said, active.name+" is active") {
		t.Errorf("drain on a standby said %q", said)
	}
	c.want(c.call(standby.agent, "a", "before"), "a:1")

	active.run("drain", "--config", "inturn.yaml")
	held, err := standby.agent.Submit(t.Context(), request("allowed", "a", "during"), client.SubmitOptions{})
	if err != nil || !held.Paused {
		t.Fatalf("a call during the drain is %s: %v", held.State, err)
	}
	active.stop()
	c.want(c.call(standby.agent, "a", "during"), "a:2")
}

package main_test

import (
	"os"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
)

func TestWaitingAndFollowingOutlastARestart(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	first := f.askToWrite(t, "first")
	cards := f.spawn(t, rig.Reviewer, "cards", "--follow")
	activity := f.spawn(t, rig.Reviewer, "activity", "--follow", "--lane", "prod")
	agent := f.spawn(t, rig.AgentA, "run", "write", "--body", "second")
	awaitOutput(t, agent.Stderr, "prod:2 pending (behind 1). Waiting for a reviewer")
	f.approve(t, "prod:2")
	awaitOutput(t, agent.Stderr, "Approved, waiting for 1")
	awaitOutput(t, cards.Stdout, "waiting for 1")
	awaitOutput(t, activity.Stdout, "ticket=2 lane=prod event=approved")

	f.Kill()
	awaitOutput(t, agent.Stderr, "still waiting")
	if err := f.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.approve(t, first.Ref)

	if status := agent.Wait(); status != 0 || agent.Stdout() != "second" {
		t.Errorf("the agent exited %d with %q", status, agent.Stdout())
	}
	awaitOutput(t, cards.Stdout, "prod:1 succeeded")
	awaitOutput(t, cards.Stdout, "prod:2 succeeded")
	awaitOutput(t, activity.Stdout, "ticket=2 lane=prod event=outcome")
	if n := strings.Count(activity.Stdout(), "event=accepted"); n != 2 {
		t.Errorf("activity has %d accepted events, want 2:\n%s", n, activity.Stdout())
	}
	if n := strings.Count(cards.Stdout(), "| first"); n != 1 {
		t.Errorf("the first card was printed %d times:\n%s", n, cards.Stdout())
	}
}

func TestInterruptLeavesTheTicketOpen(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	agent := f.spawn(t, rig.AgentA, "run", "write")
	awaitOutput(t, agent.Stderr, "prod:1 pending")
	agent.Signal(os.Interrupt)
	if status := agent.Wait(); status != 130 || !strings.Contains(agent.Stderr(), "inturn cancel prod:1") {
		t.Errorf("it exited %d with %q", status, agent.Stderr())
	}
	if ticket, err := f.Client(rig.AgentA).Ticket(t.Context(), "prod:1", 0); err != nil || ticket.State != lanes.Pending {
		t.Errorf("the ticket is %q, %v", ticket.State, err)
	}
}

func TestCancelIsNotAdvisedForACallUnderWay(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	f.docs.Hold(target.Any)
	ask := func() *rig.Process {
		return f.spawn(t, rig.AgentA, "run", "try", "what=a", "--key", "k", "--wait", "0")
	}
	ask().Wait()
	awaitOutput(t, f.docs.Log, "/try/a")
	agent := ask()
	if status, said := agent.Wait(), agent.Stderr(); status != 3 || !strings.Contains(said, "inturn wait try-a:1") || strings.Contains(said, "cancel") {
		t.Errorf("it exited %d with %q", status, said)
	}
}

func TestAnIdlePipeOnStdinHoldsNothingUp(t *testing.T) {
	t.Parallel()
	f := startFixture(t)
	cmd := f.Command(t.Context(), rig.AgentA, "ssh", "web1", "--", "dump", "x")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	agent, err := rig.StartProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	awaitOutput(t, agent.Stdout, "dump x\n")
	if status := agent.Wait(); status != 0 {
		t.Errorf("it exited %d with %q", status, agent.Stderr())
	}
}

package cluster

import (
	"testing"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func TestVaultGrantsAndPausesOutlastTheNodeThatTookThem(t *testing.T) {
	t.Parallel()
	c, ctx := startTrio(t), t.Context()
	inSession := func(n *node) *client.Client {
		agent, err := client.New(client.Options{URL: "http://" + n.http, Token: agentToken, Session: "one"})
		check(t, err)
		t.Cleanup(agent.Close)
		return agent
	}
	// A busy machine can cause a takeover of its own, so each step is repeated until it is answered.
	step := func(what string, do func() error) {
		c.await(what, func() bool {
			err := do()
			if err != nil && !client.Temporary(err) {
				t.Fatal(err)
			}
			return err == nil
		})
	}
	submit := func(agent *client.Client, key string) (ticket api.Ticket) {
		step(key, func() (err error) {
			ticket, err = agent.Submit(ctx, request("granted", "a", key), client.SubmitOptions{})
			return err
		})
		return ticket
	}

	old := c.whole()
	step("the secret", func() error { return old.reviewer.SetSecret(ctx, "api", api.SecretValue{Value: "from-the-vault"}) })
	first := submit(inSession(old), "first")
	step("the pause", func() error { return old.reviewer.Pause(ctx, "a", api.Reasoned{}) })
	step("the approval", func() error {
		_, err := old.reviewer.Approve(ctx, first.Ref, api.Decision{})
		if err != nil && api.AsProblem(err).State == lanes.Approved {
			return nil
		}
		return err
	})
	old.kill()

	next := c.settled(old.others()...)
	second := submit(inSession(next), "second")
	if second.State != lanes.Approved || second.Decision.Via != lanes.ViaGrant || !second.Paused || len(c.target.Arrivals()) > 0 {
		t.Fatalf("after the takeover: %+v, with %d arrivals", second, len(c.target.Arrivals()))
	}
	step("the resumption", func() error { return next.reviewer.Resume(ctx, "a", api.Reasoned{}) })
	c.await("the first call", func() bool { return len(c.target.Arrivals()) > 0 })
	if got := c.target.Arrivals()[0]; got.Ticket != 1 || got.Header.Get("Authorization") != "Bearer from-the-vault" {
		t.Errorf("ticket %d arrived first, with the credential %q", got.Ticket, got.Header.Get("Authorization"))
	}
}

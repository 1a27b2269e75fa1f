package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/text"
)

// drainPoll is how often drain looks at what it waits for.
const drainPoll = time.Second

func newDrainCommand() *cobra.Command {
	cmd := addWaitFlag(&cobra.Command{
		Use:   "drain",
		Short: "Stop new sends, and wait until nothing is in flight",
		Example: `  inturn drain && systemctl restart inturn
  inturn drain --wait 10m
  inturn drain --undo`,
		Args: cobra.NoArgs,
	})
	cmd.Long = `Stop new sends, and return once nothing is in flight, so that a restart cuts no call in two.
Calls still get tickets and decisions. The drain lasts until the gateway stops or --undo ends it, even
if this command is interrupted. It needs the role admin.

In a cluster it drains the active node, whichever node INTURN_URL names. With --config it does so only
if that file is the active node's, so it can run before any node is stopped.

It exits 0 when the gateway can be stopped, 3 if --wait ran out first, and 1 if the drain was ended.`
	cmd.Flags().Lookup("wait").Usage = "stop waiting after this long (default: no limit)"
	undo := cmd.Flags().Bool("undo", false, "end the drain, and send again")
	configPath := cmd.Flags().String("config", "", "the configuration `FILE` of the node that is about to stop")
	cmd.MarkFlagsMutuallyExclusive("undo", "wait")
	cmd.MarkFlagsMutuallyExclusive("undo", "config")
	cmd.RunE = withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
		if *undo {
			if err := gateway.EndDrain(cmd.Context()); err != nil {
				return err
			}
			return report(cmd, api.Drain{}, "the gateway is not draining")
		}
		node, err := nodeOf(*configPath)
		if err != nil {
			return err
		}
		status, err := gateway.Drain(cmd.Context(), api.DrainRequest{Node: node}, 0)
		if err != nil {
			return err
		}
		if node != "" && status.Node != "" && status.Node != node {
			return report(cmd, status, "node %s sends nothing and can be stopped; %s is active", node, status.Node)
		}
		return awaitDrained(cmd, gateway, status)
	})
	return cmd
}

// nodeOf returns the name of a configuration's cluster node, or "".
func nodeOf(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	c, err := config.Load(path)
	if err != nil || c.Cluster == nil {
		return "", err
	}
	return c.Cluster.Node, nil
}

func awaitDrained(cmd *cobra.Command, gateway *client.Client, status api.Drain) (err error) {
	const remains = "nothing new is sent until a restart or `inturn drain --undo`"
	limit, limited := waitLimit(cmd)
	deadline := time.Now().Add(limit)
	var said []api.InFlight
	for !status.Drained {
		if !status.Draining {
			return errors.New("the drain was ended by --undo, a restart or a takeover, and the gateway sends again")
		}
		sayInFlight(cmd, status, said)
		said = status.InFlight
		poll := drainPoll
		if limited {
			poll = min(poll, time.Until(deadline))
		}
		if poll <= 0 {
			return exitWith(exitOpen, report(cmd, status, "calls are still in flight; %s", remains))
		}
		if status, err = gateway.DrainStatus(cmd.Context(), poll); err != nil {
			return fmt.Errorf("%w\nIf the gateway still runs, %s", err, remains)
		}
	}
	if status.Node != "" {
		return report(cmd, status, "node %s is drained; %s", status.Node, remains)
	}
	return report(cmd, status, "the gateway is drained; %s", remains)
}

// sayInFlight names the calls that a drain waits for, each of them once.
func sayInFlight(cmd *cobra.Command, status api.Drain, said []api.InFlight) {
	for _, call := range status.InFlight {
		if !slices.ContainsFunc(said, func(c api.InFlight) bool { return c.Ref == call.Ref }) {
			printStatus(cmd, "waiting for %s, in flight for %s (timeout %s)", call.Ref, text.Span(time.Since(call.Since)), call.Timeout)
		}
	}
	if said == nil && status.More > 0 {
		printStatus(cmd, "waiting for %d more", status.More)
	}
}

package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func newPauseCommand() *cobra.Command {
	return pauseOrResume(true, &cobra.Command{
		Use:   "pause [LANE]",
		Short: "Stop sending in a lane, or in the whole gateway",
		Long:  "Stop sending. Calls still get tickets and decisions, and a call in flight runs to its end.",
		Example: `  inturn pause release-prod --reason "database failover"
  inturn pause`,
	})
}

func newResumeCommand() *cobra.Command {
	return pauseOrResume(false, &cobra.Command{
		Use:   "resume [LANE]",
		Short: "Go on sending after a pause",
		Long:  "Undo a pause. A lane's pause and the whole gateway's are separate, and each needs its own resume.",
		Example: `  inturn resume release-prod
  inturn resume`,
	})
}

func pauseOrResume(pause bool, cmd *cobra.Command) *cobra.Command {
	change, done := (*client.Client).Resume, "resumed"
	if pause {
		change, done = (*client.Client).Pause, "paused"
	}
	var why api.Reasoned
	cmd.Flags().StringVar(&why.Reason, "reason", "", "why; it is recorded")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		state := struct {
			Lane   string `json:"lane,omitzero"`
			Paused bool   `json:"paused"`
		}{Paused: pause}
		if len(args) == 1 {
			if state.Lane = args[0]; state.Lane == "" { // an unset shell variable must not mean every lane
				return usageErrorf("the lane's name is empty; name a lane, or give no argument for the whole gateway")
			}
			if state.Lane == events.ControlLane {
				return usageErrorf("%s stands for the whole gateway; if you mean that, give no argument", state.Lane)
			}
		}
		if err := change(gateway, cmd.Context(), state.Lane, why); err != nil {
			return err
		}
		return report(cmd, state, "%s is %s", cmp.Or(state.Lane, "the gateway"), done)
	})
	return cmd
}

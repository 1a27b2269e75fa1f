package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newRecoverCommand() *cobra.Command {
	var recovery api.Recovery
	cmd := &cobra.Command{
		Use:   "recover LANE --reason TEXT",
		Short: "Start a damaged or restored lane again",
		Long: `Start a lane that stopped because its log is damaged or was restored from a backup. Its open tickets
become unknown and each needs ` + "`inturn resolve`" + `. The recovery shows in every audit verdict.`,
		Example: `  inturn recover release-prod --reason "restored last night's backup" --last-ticket 57`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			lane, err := gateway.Recover(cmd.Context(), args[0], recovery)
			if err != nil {
				return err
			}
			return report(cmd, lane, "%s", afterRecovery(lane))
		}),
	}
	cmd.Flags().StringVar(&recovery.Reason, "reason", "", "what happened and what you checked (required)")
	cmd.Flags().Uint64Var(&recovery.LastTicket, "last-ticket", 0, "the highest `NUMBER` that the target has seen, if the log has lost it")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

// afterRecovery says what a recovery gave up, and what is left to do.
func afterRecovery(lane api.Lane) string {
	if lane.Lane == events.ControlLane {
		return lane.Lane + " recovered. The gateway is paused, and the tokens made by `inturn token create` have ended. " +
			"Secrets in the lost records may be gone: check `inturn secret list`, resolve any unknown tickets, then run `inturn resume`."
	}
	summary := fmt.Sprintf("%s recovered, with %s to resolve; its next ticket is %d", lane.Lane, text.Count(lane.Open, "ticket"), lane.LastTicket+1)
	if lane.LastTicket == 0 {
		return summary
	}
	return summary + fmt.Sprintf(". Any ticket up to %d that was in the lost records may have been sent, "+
		"and its key no longer stops a repeat: check the target.", lane.LastTicket)
}

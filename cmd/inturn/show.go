package main

import (
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/client"
)

func newShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show REF",
		Short: "Show all of a ticket: request, decision and answer",
		Long:  "Show all of a ticket, to its agent or a reviewer. Nothing is cut, and it exits 0 whatever the state.",
		Example: `  inturn show release-prod:42
  inturn show release-prod:42 --json`,
		Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			ticket, err := gateway.TicketWithOutput(cmd.Context(), args[0], 0)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, ticket)
			}
			return printCard(cmd.OutOrStdout(), ticket, false)
		}),
	}
}

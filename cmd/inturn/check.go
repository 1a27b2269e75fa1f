package main

import (
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check REF",
		Short: "Ask the target again whether an unknown ticket was applied",
		Long: `Run the check of an unknown ticket's action once more. If it finds the call applied, the ticket
succeeds and its lane moves on. Otherwise the ticket stays unknown, and ` + "`inturn show REF`" + ` has the answer.`,
		Example: `  inturn check refunds:42`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			ticket, err := gateway.Check(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if ticket.Check == nil { // a reviewer resolved it meanwhile
				return report(cmd, ticket, "%s", text.Headline(ticket))
			}
			return report(cmd, ticket, "%s; the check %s", text.Headline(ticket), text.Visible(ticket.Check.Note))
		}),
	}
}

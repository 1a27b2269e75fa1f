package main

import (
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func newEraseCommand() *cobra.Command {
	var reasoned api.Reasoned
	cmd := &cobra.Command{
		Use:   "erase REF...",
		Short: "Erase the request and the answer of closed tickets",
		Long: `Erase the request, the answer and the reasons of each ticket, for good. Who asked, who decided and
the outcome remain, and so does the lane's name. Within a minute the text is gone from the data
folder. Earlier backups and exports keep their copies. It needs the role admin.

It stops at the first ticket that it cannot erase. Erasing a ticket again does nothing.`,
		Example: `  inturn erase customer-9:2 customer-9:4 --reason "deletion request 118"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, refs []string) error {
			for _, ref := range refs { // so that a slip in the last does not come after the first is erased
				if _, err := api.ParseRef(ref); err != nil {
					return err
				}
			}
			for _, ref := range refs {
				ticket, err := gateway.Erase(cmd.Context(), ref, reasoned)
				if err == nil {
					err = report(cmd, ticket, "%s erased", ticket.Ref)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&reasoned.Reason, "reason", "", "why, for the log, which keeps this `TEXT` for good")
	return cmd
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newResolveCommand() *cobra.Command {
	var resolution api.Resolution
	var applied, notApplied, abandon bool
	cmd := &cobra.Command{
		Use:   "resolve REF --applied|--not-applied|--abandon --reason TEXT",
		Short: "Say what became of a ticket whose outcome is unknown",
		Long: `Close an unknown ticket, which releases its lane. Look at the target first: ` + "`inturn show REF`" + ` has the
evidence. The call is never sent again, whichever you choose.`,
		Example: `  inturn resolve release-prod:42 --applied --reason "the release is listed on the target"`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			switch {
			case applied:
				resolution.As = events.Applied
			case notApplied:
				resolution.As = events.NotApplied
			case abandon:
				resolution.As = events.Abandon
			default:
				return usageErrorf("say what became of the call: --applied, --not-applied or --abandon")
			}
			ticket, err := gateway.Resolve(cmd.Context(), args[0], resolution)
			if err != nil {
				return err
			}
			return report(cmd, ticket, "%s", text.Headline(ticket))
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&applied, "applied", false, "the target applied it: the ticket succeeds")
	flags.BoolVar(&notApplied, "not-applied", false, "the target did not apply it: the ticket fails")
	flags.BoolVar(&abandon, "abandon", false, "nobody can tell: the ticket is abandoned")
	flags.StringVar(&resolution.Reason, "reason", "", "what you found (required)")
	flags.BoolVar(&resolution.OldNodeDead, "old-node-dead", false, "in a cluster: the node that was sending the call is dead, not frozen or cut off")
	flags.Var((*nonEmptyFlag)(&resolution.Digest), "digest", "resolve only if the card has this digest")
	cmd.MarkFlagsMutuallyExclusive("applied", "not-applied", "abandon")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

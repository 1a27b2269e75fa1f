package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newGrantsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grants",
		Short: "List the approvals that cover later calls, or revoke one",
		Example: `  inturn grants
  inturn grants revoke release-prod:42 --reason "wrong chart"`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			list, err := gateway.Grants(cmd.Context())
			if err != nil {
				return err
			}
			return printTable(cmd, "grants", whole(list.Grants), []string{"REF", "BY", "LEFT", "COVERS"}, func(g api.Grant) []string {
				return []string{g.Ref, g.By, text.Span(time.Until(g.Until)), g.Covers}
			})
		}),
	}
	cmd.AddCommand(newRevokeGrantCommand())
	return cmd
}

func newRevokeGrantCommand() *cobra.Command {
	var why api.Reasoned
	cmd := &cobra.Command{
		Use:     "revoke REF",
		Short:   "End a grant, and cancel the unsent tickets that it approved",
		Example: `  inturn grants revoke release-prod:42 --reason "wrong chart"`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			if err := gateway.RevokeGrant(cmd.Context(), args[0], why); err != nil {
				return err
			}
			return report(cmd, revoked{args[0]}, "the grant from %s is revoked", args[0])
		}),
	}
	cmd.Flags().StringVar(&why.Reason, "reason", "", "why; it is recorded")
	return cmd
}

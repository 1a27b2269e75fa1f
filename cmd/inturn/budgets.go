package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func newBudgetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "budgets",
		Short:   "Show what each action may still do without a reviewer",
		Example: "  inturn budgets",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			list, err := gateway.Budgets(cmd.Context())
			if err != nil {
				return err
			}
			return printTable(cmd, "budgets", whole(list.Budgets), []string{"ACTION", "AGENT", "LEFT", "BUDGET"}, func(b api.Budget) []string {
				return []string{b.Action, cmp.Or(b.Caller, "all"), string(b.Left), b.Budget}
			})
		}),
	}
}

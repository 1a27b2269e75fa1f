package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func newActionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "actions",
		Short:   "List the targets and actions that you may call",
		Example: "  inturn actions",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			catalog, err := gateway.Catalog(cmd.Context())
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, catalog)
			}
			err = printTable(cmd, "targets", whole(catalog.Targets), []string{"TARGET", "CHANNEL", "UNMATCHED", "DESCRIPTION"},
				func(t api.Target) []string { return []string{t.Name, t.Channel, string(t.Unmatched), t.Description} })
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout())
			return printTable(cmd, "actions", whole(catalog.Actions),
				[]string{"ACTION", "PARAMETERS", "TARGET", "MATCH", "LANE", "APPROVAL", "DESCRIPTION"}, actionRow)
		}),
	}
}

func actionRow(action api.Action) []string {
	var params []string
	for _, param := range action.Params {
		if !param.Required {
			param.Name = "[" + param.Name + "]"
		}
		params = append(params, param.Name)
	}
	if action.Read {
		action.Lane = "(a read)"
	}
	return []string{
		action.Name, strings.Join(params, " "), action.Target, strings.Join(action.Match, ", "),
		action.Lane, string(action.Approval), action.Description,
	}
}

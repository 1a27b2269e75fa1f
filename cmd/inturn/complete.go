package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
)

func completeTargets(channel string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			for _, target := range catalogForCompletion(cmd).Targets {
				if target.Channel == channel {
					names = append(names, target.Name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeActions offers actions, and after one its parameters.
func completeActions(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, action := range catalogForCompletion(cmd).Actions {
		if len(args) == 0 {
			names = append(names, action.Name)
		} else if args[0] == action.Name {
			for _, param := range action.Params {
				names = append(names, param.Name+"=")
			}
			return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// catalogForCompletion is empty if the gateway is slow or away: a shell has no place for the error.
func catalogForCompletion(cmd *cobra.Command) api.Catalog {
	gateway, err := newClient()
	if err != nil {
		return api.Catalog{}
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
	defer cancel()
	catalog, _ := gateway.Catalog(ctx)
	return catalog
}

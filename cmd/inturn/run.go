package main

import "github.com/spf13/cobra"

func newRunCommand() *cobra.Command {
	cmd := addWaitFlag(newRunCall(submit))
	cmd.Long = "Ask for a named action, wait for its turn and print its result. `inturn actions` lists them.\n" +
		"Stdin is read only with -i.\n\n" + cmd.Long
	cmd.Example = `  inturn run restart unit=api
  inturn run edit-document id=7 -d '{"title": "Minutes"}' --after release-prod:42`
	return cmd
}

func newRunCall(handle requestHandler) *cobra.Command {
	var flags requestFlags
	cmd := &cobra.Command{
		Use:               "run ACTION [NAME=VALUE...]",
		Short:             "Call a named action",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeActions,
		RunE: func(cmd *cobra.Command, args []string) error {
			params, err := parsePairs("parameter", "=", args[1:])
			if err != nil {
				return err
			}
			request, err := flags.build(cmd)
			if err != nil {
				return err
			}
			request.Action, request.Params = args[0], params
			return handle(cmd, request)
		},
	}
	flags.addCommon(cmd)
	flags.addHTTP(cmd)
	flags.addSSH(cmd)
	flags.addArguments(cmd, "")
	cmd.Flags().StringVar(&flags.request.Tool, "tool", "", "the `NAME` of the MCP tool, if the action matches several")
	cmd.Flags().StringVar(&flags.request.Method, "method", "", "the HTTP `METHOD`, if the action takes several")
	return cmd
}

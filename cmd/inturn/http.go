package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func newHTTPCommand() *cobra.Command {
	cmd := addWaitFlag(newHTTPCall(submit))
	cmd.Long = "Ask for an HTTP call, wait for its turn and print the answer's body.\n\n" + cmd.Long
	cmd.Example = `  inturn http docs GET /documents/7
  inturn http docs POST /write -d '{"value": "A"}' --reason "release 1.4"
  inturn http docs PUT /logo.png --body-file logo.png -H 'Content-Type: image/png'
  inturn http docs POST /write -d @change.json --key release-1.4 --wait 0 --json`
	return cmd
}

func newHTTPCall(handle requestHandler) *cobra.Command {
	var flags requestFlags
	cmd := &cobra.Command{
		Use:               "http TARGET METHOD PATH",
		Short:             "Make an HTTP call to a target",
		Args:              cobra.ExactArgs(3),
		ValidArgsFunction: completeTargets("http"),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.build(cmd)
			if err != nil {
				return err
			}
			request.Target, request.Method, request.Path = args[0], strings.ToUpper(args[1]), args[2]
			return handle(cmd, request)
		},
	}
	flags.addCommon(cmd)
	flags.addHTTP(cmd)
	return cmd
}

package main

import "github.com/spf13/cobra"

func newToolCommand() *cobra.Command {
	cmd := addWaitFlag(newToolCall(submit))
	cmd.Long = "Ask for a call of a tool on an MCP target, wait for its turn and print the content of its result.\n" +
		"`inturn tools list TARGET` lists the tools.\n\n" + cmd.Long
	cmd.Example = `  inturn tool files write_file -d '{"path": "notes.txt", "content": "hello"}'
  inturn tool tracker resources/read -d '{"uri": "tracker://issues/7"}'`
	return cmd
}

func newToolCall(handle requestHandler) *cobra.Command {
	var flags requestFlags
	cmd := &cobra.Command{
		Use:               "tool TARGET NAME",
		Short:             "Call a tool of an MCP target",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeTargets("mcp"),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.build(cmd)
			if err != nil {
				return err
			}
			request.Target, request.Tool = args[0], args[1]
			return handle(cmd, request)
		},
	}
	flags.addCommon(cmd)
	flags.addArguments(cmd, "d")
	return cmd
}

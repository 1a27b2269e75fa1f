package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/mcpserver"
)

func newMCPCommand() *cobra.Command {
	var target string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the agent's tools to an MCP client on stdin and stdout",
		Long: `Serve MCP on stdio, with an agent's INTURN_TOKEN. The process is a session of its own, which ends
with it. It starts even if the gateway is down. The gateway serves the same tools at /mcp.

With --target it stands in for that MCP server, and offers its tools under their own names, as /mcp/TARGET does.`,
		Example: `  {"mcpServers": {"inturn": {"command": "inturn", "args": ["mcp"], "env": {"INTURN_TOKEN": "…"}}}}`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			gateway, err := connect("inturn-mcp", ownSession("mcp"))
			if err != nil {
				return err
			}
			if err := mcpserver.Check(cmd.Context(), gateway, target); err != nil {
				return err
			}
			defer endSession(cmd, gateway)
			return mcpserver.Serve(cmd.Context(), gateway, target, os.Stdin, os.Stdout, currentVersion())
		},
	}
	cmd.Flags().Var((*nonEmptyFlag)(&target), "target", "stand in for the MCP target of this `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("target", completeTargets("mcp")) // the flag exists
	return cmd
}

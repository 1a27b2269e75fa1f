package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newToolsCommand() *cobra.Command {
	return newParentCommand("tools", "List the tools of an MCP target, and accept those that have changed",
		newListToolsCommand(), newAcceptToolsCommand())
}

func newListToolsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list TARGET",
		Short: "List the tools of an MCP target",
		Long: `List the tools of an MCP target. An agent sees those that it may call. A reviewer sees all, and the
full definitions of those that are withheld because they are new or have changed.`,
		Example:           "  inturn tools list files",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTargets("mcp"),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			tools, err := gateway.Tools(cmd.Context(), args[0], api.ToolsQuery{})
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, tools)
			}
			err = printTable(cmd, "tools", whole(tools.Tools), []string{"TOOL", "STATE", "ACTION"}, func(t api.Tool) []string {
				if t.Denied {
					return []string{t.Name, string(t.State), strings.TrimSpace(t.Action + " (denied)")}
				}
				return []string{t.Name, string(t.State), cmp.Or(t.Action, "-")}
			})
			if changes := describeChanges(tools); err == nil && changes != "" {
				_, err = fmt.Fprint(cmd.OutOrStdout(), changes)
				printStatus(cmd, "These are withheld. To accept them as they are shown: inturn tools accept %s --digest %s", tools.Target, tools.Digest)
			}
			return err
		}),
	}
}

func newAcceptToolsCommand() *cobra.Command {
	var acceptance api.Acceptance
	cmd := &cobra.Command{
		Use:   "accept TARGET",
		Short: "Accept the new and changed tools of an MCP target (needs the role admin)",
		Long: `Accept the tools of an MCP target as they are now, and print what has changed. Unsent tickets for a
changed tool are cancelled, and its grants cover no more calls.`,
		Example:           "  inturn tools list files\n  inturn tools accept files --digest 5d41…",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTargets("mcp"),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			tools, err := gateway.AcceptTools(cmd.Context(), args[0], acceptance)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, tools)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "accepted %s of %s\n%s", text.Count(len(tools.Tools), "tool"), tools.Target, describeChanges(tools))
			return err
		}),
	}
	cmd.Flags().Var((*nonEmptyFlag)(&acceptance.Digest), "digest", "accept only the tools that inturn tools list showed with this digest")
	cmd.Flags().StringVar(&acceptance.Reason, "reason", "", "why they are accepted; kept in the log")
	return cmd
}

// describeChanges shows what differs from the accepted tools. The server's words are indented, so
// that none can pass for a heading.
func describeChanges(tools api.Tools) string {
	var out strings.Builder
	part := func(heading, body string) {
		fmt.Fprintf(&out, "\n%s:\n    %s\n", text.Visible(heading), strings.ReplaceAll(text.Lines(body), "\n", "\n    "))
	}
	definition := func(heading string, value jsontext.Value) {
		_ = value.Indent(jsontext.WithIndent("  ")) // it has been decoded, so it is valid
		part(heading, string(value))
	}
	for _, t := range tools.Tools {
		switch t.State {
		case api.ToolNew:
			definition(t.Name+" is new", t.Definition)
		case api.ToolChanged:
			definition(t.Name+" was", t.Accepted)
			definition(t.Name+" has changed to", t.Definition)
		case api.ToolAccepted:
		}
	}
	if tools.NewInstructions != "" {
		part("The server's instructions have changed to", tools.NewInstructions)
	}
	return out.String()
}

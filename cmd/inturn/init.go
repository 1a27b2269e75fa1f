package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/setup"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newInitCommand() *cobra.Command {
	var options setup.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first configuration, with a token for an agent and a reviewer",
		Long: `Write a commented configuration, show its two tokens once, and print the settings for MCP clients.
The file keeps only hashes of the tokens and the places of secrets. An existing configuration is never replaced.

--for mcp moves the servers in an MCP client's settings, with their secrets, behind the gateway. It starts each
server once to propose actions for its tools, and rewrites the client's file, of which it keeps a copy.`,
		Example: `  inturn init --url https://api.example.com --token-env API_TOKEN --ssh deploy@web1
  inturn init --for github --for stripe
  inturn init --for mcp --from .mcp.json
  inturn init --for kubernetes --kubeconfig prod.yaml
  inturn init --for git --url https://git.example.com
  inturn init --for postgres --url postgres://app@db.example.com/shop`,
		Args: cobra.NoArgs,
	}
	path := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Path = *path
		if options.Kubeconfig == "" && options.URL == "" && slices.Equal(options.Services, []string{"kubernetes"}) {
			options.Kubeconfig = setup.DefaultKubeconfig()
		}
		return runInit(cmd, options)
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&options.Services, "for", nil, "add the ready configuration of a `SERVICE`: "+strings.Join(setup.Choices(), ", "))
	flags.StringVar(&options.From, "from", "", "with --for mcp, the settings `FILE` of an MCP client (default: the one in this folder, such as .mcp.json)")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "with --for kubernetes, the `FILE` whose current context is the target (default without --url: the one that kubectl reads)")
	flags.StringVar(&options.URL, "url", "", "base `URL` of an HTTP API, or that of the database with --for postgres")
	flags.StringVar(&options.Name, "name", "", "`NAME` of that target (default: api, or the service's)")
	flags.StringVar(&options.TokenEnv, "token-env", "", "the environment `VARIABLE` that holds its bearer token or password")
	flags.StringVar(&options.TokenFile, "token-file", "", "the `FILE` that holds its bearer token or password")
	flags.StringVar(&options.CA, "ca", "", "PEM `FILE` of its private certificate authority")
	flags.StringVar(&options.SSH, "ssh", "", "an SSH `HOST`: [USER@]HOST[:PORT], or a Host of ~/.ssh/config")
	flags.StringVar(&options.SSHName, "ssh-name", "", "`NAME` of that target (default: host)")
	flags.StringVar(&options.SSHKey, "ssh-key", "", "`FILE` with its private key (default: the keys that ssh would use)")
	flags.StringVar(&options.KnownHosts, "known-hosts", "", "`FILE` with its host key (default: those that ssh reads)")
	flags.StringVar(&options.Agent, "agent", "agent", "`NAME` of the agent")
	flags.StringVar(&options.Reviewer, "reviewer", "reviewer", "`NAME` of the reviewer")
	flags.StringVar(&options.Listen, "listen", config.DefaultListen, "`ADDRESS` of the gateway")
	flags.StringVar(&options.NATSListen, "nats-listen", config.DefaultNATSListen, "`ADDRESS` for NATS clients")
	cmd.MarkFlagsMutuallyExclusive("token-env", "token-file")
	_ = cmd.RegisterFlagCompletionFunc("for", cobra.FixedCompletions(setup.Choices(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func runInit(cmd *cobra.Command, options setup.Options) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	options.Program = program
	result, err := setup.Write(options)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, struct {
			*setup.Result
			MCP setup.MCPClients `json:"mcp"`
		}{result, result.MCP(program)})
	}
	guide, err := result.Guide(program)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text.Lines(guide))
	return err
}

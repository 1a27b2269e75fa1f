package main

import "github.com/spf13/cobra"

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "inturn",
		Short: "Approve agents' calls in any order; they are sent in ticket order",
		Long: `inturn stands between AI agents and the systems they change. A call gets a ticket in a lane,
a reviewer approves it, and calls are sent strictly in ticket order. Try: inturn demo

Client commands read:
  INTURN_URL      the gateway: http://127.0.0.1:7442 (default), https://… or unix:///…/inturn.sock
  INTURN_TOKEN    an agent's or a reviewer's token
  INTURN_CA       a PEM file, if the gateway's certificate comes from a private CA
  INTURN_SESSION  the agent's session (default: the parent process)

` + exitCodesHelp,
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Bool("json", false, "print JSON")

	cobra.EnableCommandSorting = false
	addGroup(root, "Operators", []*cobra.Command{
		newDemoCommand(),
		newInitCommand(),
		newServeCommand(),
		newDrainCommand(),
		newDoctorCommand(),
		newExplainCommand(),
		newPolicyCommand(),
		newTokenCommand(),
		newSecretCommand(),
		newToolsCommand(),
		newDrillCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newEraseCommand(),
		newKeyCommand(),
	})
	addGroup(root, "Agents", []*cobra.Command{
		newHTTPCommand(),
		newSSHCommand(),
		newSQLCommand(),
		newToolCommand(),
		newRunCommand(),
		newWaitCommand(),
		newTailCommand(),
		newCancelCommand(),
		newTicketsCommand(),
		newActionsCommand(),
		newShowCommand(),
		newMCPCommand(),
		newSessionCommand(),
	})
	addGroup(root, "Reviewers", []*cobra.Command{
		newLoginCommand(),
		newOpenCommand(),
		newCardsCommand(),
		newApproveCommand(),
		newRejectCommand(),
		newResolveCommand(),
		newCheckCommand(),
		newLanesCommand(),
		newSessionsCommand(),
		newGrantsCommand(),
		newBudgetsCommand(),
		newHistoryCommand(),
		newActivityCommand(),
		newPauseCommand(),
		newResumeCommand(),
		newRecoverCommand(),
	})
	addGroup(root, "Auditors", []*cobra.Command{
		newAuditCommand(),
	})
	return root
}

func addGroup(root *cobra.Command, title string, verbs []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, verb := range verbs {
		verb.GroupID = title
		root.AddCommand(verb)
	}
}

// newParentCommand returns a verb that only holds others, and refuses one that it does not hold.
func newParentCommand(name, short string, verbs ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(verbs...)
	return parent
}

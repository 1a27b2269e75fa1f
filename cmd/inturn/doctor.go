package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/doctor"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, its secrets and its targets, without sending a call",
		Long: `Check the configuration, secrets, key, file modes, host keys and that each target can be reached.
It connects as far as TLS or the SSH login, and sends no request and no command.
Run it as the user, and in the environment, of inturn serve.

It exits 1 if a check fails. Warnings do not fail it.`,
		Args: cobra.NoArgs,
	}
	path := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := doctor.Examine(cmd.Context(), *path)
		if err := printFindings(cmd, findings); err != nil || findings.OK {
			return err
		}
		return exitWith(exitFailed, nil)
	}
	return cmd
}

func printFindings(cmd *cobra.Command, findings doctor.Report) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, findings)
	}
	for _, f := range findings.Findings {
		fmt.Fprintf(cmd.OutOrStdout(), "%-4s  %s: %s\n", f.Status, f.Check, text.Visible(f.Detail))
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "\n%s, %s\n",
		text.Count(findings.Count(doctor.Fail), "failure"), text.Count(findings.Count(doctor.Warn), "warning"))
	return err
}

// addConfigFlag adds --config, for cmd and any verbs under it.
func addConfigFlag(cmd *cobra.Command) *string {
	return cmd.PersistentFlags().String("config", "inturn.yaml", "the configuration `FILE`")
}

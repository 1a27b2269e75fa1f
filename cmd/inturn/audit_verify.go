package main

import (
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/projections/auditor"
)

func newAuditVerifyCommand() *cobra.Command {
	var trust auditor.Trust
	cmd := &cobra.Command{
		Use:   "verify PATH",
		Short: "Check that a log is complete and that calls were sent in ticket order",
		Long: `Check a data folder or an export: its hash chains, its signed checkpoints, and each lane against
the rules that the gateway runs. It needs no server, network or key, and changes nothing in PATH.

A log alone cannot show that it is an old copy or was rewritten. To check that too, pass a checkpoint
and the signer that you kept elsewhere (see inturn audit checkpoint).

Exit status: 0 sound, 1 damaged, 2 could not check.`,
		Example: `  inturn audit verify ./data
  inturn audit verify march.export --checkpoint kept.note --signer signer.pub`,
		Args: cobra.ExactArgs(1),
		RunE: withAuditStatus(func(cmd *cobra.Command, args []string) error {
			options, err := trust.Load()
			if err != nil {
				return err
			}
			log, verdict, err := openAndVerify(cmd, logAt(cmd.Context(), args[0]), options)
			if err != nil {
				return err
			}
			defer log.Close()
			if err := printVerdict(cmd, verdict); err != nil || verdict.Sound {
				return err
			}
			return exitWith(exitDamaged, nil)
		}),
	}
	addTrustFlags(cmd, &trust)
	return cmd
}

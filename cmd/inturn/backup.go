package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/backups"
	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

func newBackupCommand() *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the whole log to a file, while the gateway runs",
		Long: `Save a whole export of the running gateway (with the role admin or audit), or of a data folder.
It is verified before it takes the place of an earlier backup.

The backup is sealed and holds neither the key file nor the configuration. Keep a copy of both,
and the key apart from the backup: without it nothing can be restored.`,
		Example: `  inturn backup monday.backup
  inturn backup monday.backup --data ./data`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, path := cmd.Context(), args[0]
			if path == "-" {
				return usageErrorf("a backup is verified after it is written, so name a file; to write to a pipe, use `inturn audit export`")
			}
			progress, stop := showProgress(cmd.ErrOrStderr(), "backing up")
			verdict, err := backups.Backup(ctx, path, exportFrom(ctx, data, nil), audit.Options{Progress: progress})
			if stop(); errors.Is(err, backups.ErrDamaged) {
				return refuseDamaged(cmd, verdict, "no backup was written; recover the damaged lanes first, or keep the log as it is with `inturn audit export`")
			} else if err != nil {
				return err
			}
			return report(cmd, verdict, "Saved and verified %s: %s. Keep a copy of the key file too.", path, auditor.Extent(verdict))
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "read this data `FOLDER` and not the gateway at INTURN_URL")
	return cmd
}

func refuseDamaged(cmd *cobra.Command, verdict *audit.Verdict, consequence string) error {
	return exitWith(exitDamaged, errors.Join(errors.New(consequence), printVerdict(cmd, verdict)))
}

package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/backups"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

func newRestoreCommand() *cobra.Command {
	var (
		configPath *string
		data       string
		trust      auditor.Trust
	)
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Write a backup into an empty data folder",
		Long: `Verify a backup and write it into the configuration's data folder, which must be empty. The key
file must be in place, and is checked against the backup. With --data, no configuration or key is read.

The gateway then starts paused, and each write that was open in the backup is unknown, because it may
have been sent since. Check the targets, resolve those tickets, and run inturn resume. Ticket numbers
jump, and tokens made at run time are suspended until inturn token confirm.`,
		Example: `  inturn restore monday.backup --config inturn.yaml
  inturn restore monday.backup --data ./data`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if data == "" {
				if data, err = restoreTarget(*configPath, &trust); err != nil {
					return err
				}
			}
			return restoreBackup(cmd, args[0], data, trust)
		},
	}
	configPath = addConfigFlag(cmd)
	cmd.Flags().StringVar(&data, "data", "", "the data `FOLDER` to write")
	cmd.MarkFlagsMutuallyExclusive("config", "data")
	addTrustFlags(cmd, &trust)
	return cmd
}

// restoreTarget returns the configuration's data folder, and holds the backup to its key file.
func restoreTarget(configPath string, trust *auditor.Trust) (string, error) {
	cfg, err := config.Inspect(configPath)
	if err != nil {
		return "", err
	}
	keys, err := auditor.ReadKeys(cfg.KeyFile)
	if err != nil {
		return "", fmt.Errorf("%w; put the gateway's key file back first, since a backup does not hold it", err)
	}
	trust.Signer, trust.KeyFile = cmp.Or(trust.Signer, keys.Signer()), cmp.Or(trust.KeyFile, cfg.KeyFile)
	return cfg.Data, nil
}

func restoreBackup(cmd *cobra.Command, path, data string, trust auditor.Trust) error {
	options, err := trust.Load()
	if err != nil {
		return exitWith(exitUsage, err)
	}
	backup, verdict, err := openAndVerify(cmd, logAt(cmd.Context(), path), options)
	if err != nil {
		return err
	}
	defer backup.Close()
	if !verdict.Sound {
		return refuseDamaged(cmd, verdict, "nothing was restored; use another backup")
	}
	progress, stop := showProgress(cmd.ErrOrStderr(), "restoring")
	err = backups.Restore(cmd.Context(), backup, data, progress)
	if stop(); err != nil {
		return err
	}
	return report(cmd, verdict, "Restored %s to %s. The gateway will start paused: resolve its unknown tickets, then run `inturn resume`.", auditor.Extent(verdict), data)
}

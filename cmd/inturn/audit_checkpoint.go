package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/auditor"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newAuditCheckpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint [PATH]",
		Short: "Print the signed checkpoint, to keep where the gateway cannot reach it",
		Long: `Print the latest signed checkpoint of the running gateway (with a reviewer's token), or of a data
folder or an export at PATH. Given to inturn audit verify later, it exposes any rollback or rewrite
of the log up to now. With --json the signer is saved along with it.`,
		Example: `  inturn audit checkpoint --json > kept.json
  inturn audit verify ./data --checkpoint kept.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			checkpoint, err := latestCheckpoint(cmd.Context(), args)
			if err != nil {
				return err
			}
			if _, err := events.OpenCheckpoint([]byte(checkpoint.Note), checkpoint.Signer); err != nil {
				return fmt.Errorf("there is no valid checkpoint to keep (%w); see `inturn audit verify`", err)
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, checkpoint)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text.Lines(checkpoint.Note))
			printStatus(cmd, "signer: %s", checkpoint.Signer)
			return err
		},
	}
}

func latestCheckpoint(ctx context.Context, path []string) (api.Checkpoint, error) {
	if len(path) == 0 {
		gateway, err := newClient()
		if err != nil {
			return api.Checkpoint{}, err
		}
		return gateway.Checkpoint(ctx)
	}
	log, err := auditor.Open(ctx, path[0])
	if err != nil {
		return api.Checkpoint{}, err
	}
	return api.Checkpoint{Note: string(log.Note), Signer: log.Signer}, log.Close()
}

package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

// The exit statuses of the verbs that verify a log.
const (
	exitDamaged   = 1
	exitUnchecked = 2
)

func newAuditCommand() *cobra.Command {
	return newParentCommand("audit", "Verify, replay and export the log, without trusting the gateway",
		newAuditVerifyCommand(), newAuditReplayCommand(), newAuditExportCommand(), newAuditCheckpointCommand(), newAuditKeyCommand())
}

// withAuditStatus makes any error other than a verdict of damage exit with "could not check".
func withAuditStatus(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, decided := errors.AsType[*exitError](err); err == nil || decided || cmd.Context().Err() != nil {
			return err
		}
		return exitWith(exitUnchecked, err)
	}
}

func addTrustFlags(cmd *cobra.Command, trust *auditor.Trust) {
	cmd.Flags().StringVar(&trust.Signer, "signer", "", "the gateway's public `KEY`, or a file with it")
	cmd.Flags().StringArrayVar(&trust.Checkpoints, "checkpoint", nil, "a `FILE` with a checkpoint that was kept elsewhere; may be repeated")
	cmd.Flags().StringVar(&trust.KeyFile, "key", "", "a `FILE` with the reading key, or the gateway's key file")
}

// openAndVerify opens and verifies a log, showing progress. The caller closes the log.
func openAndVerify(cmd *cobra.Command, open func() (*auditor.Log, error), options audit.Options) (*auditor.Log, *audit.Verdict, error) {
	var stop func()
	options.Progress, stop = showProgress(cmd.ErrOrStderr(), "verifying")
	defer stop()
	log, err := open()
	if err != nil {
		return nil, nil, err
	}
	verdict, err := audit.Verify(cmd.Context(), log.Source, options)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return log, verdict, nil
}

func logAt(ctx context.Context, path string) func() (*auditor.Log, error) {
	return func() (*auditor.Log, error) { return auditor.Open(ctx, path) }
}

func printVerdict(cmd *cobra.Command, verdict *audit.Verdict) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, verdict)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), auditor.Describe(verdict))
	return err
}

// failIfDamaged ends a verb that has printed what it could of a log.
func failIfDamaged(verdict *audit.Verdict) error {
	if verdict.Sound {
		return nil
	}
	return exitWith(exitDamaged, errors.New(auditor.Describe(verdict)+"Events after a fault may be missing from the output."))
}

// exportFrom returns a function that exports from a data folder or an export or, given no path,
// from the running gateway.
func exportFrom(ctx context.Context, path string, lanes []string) func(io.Writer) error {
	return func(w io.Writer) error {
		if path == "" {
			gateway, err := newClient()
			if err != nil {
				return err
			}
			return gateway.Export(ctx, w, lanes)
		}
		log, err := auditor.Open(ctx, path)
		if err != nil {
			return err
		}
		defer log.Close()
		return log.WriteExport(ctx, w, lanes)
	}
}

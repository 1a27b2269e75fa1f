package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/cmd/internal/backups"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/auditor"
)

type auditExport struct {
	path, out, format, keyFile, after string
	lanes                             []string
	verdict                           *audit.Verdict // of the log that JSON Lines were made from
}

func newAuditExportCommand() *cobra.Command {
	var x auditExport
	cmd := &cobra.Command{
		Use:   "export [PATH]",
		Short: "Write the log as one file that verifies on its own, or as JSON Lines",
		Long: `Write the log of the running gateway (with the role audit or admin), or of a data folder or an export
at PATH. The sealed format needs no key and hides requests, results and names. JSON Lines needs
the key and has one line for each event of Activity.`,
		Example: `  inturn audit export --out march.export
  inturn audit export ./data --lane release-prod > release.export
  inturn audit export --format jsonl --key reading.key --after 01JGKZ3V6E8Q4T2M9XW5B7N1CD`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				x.path = args[0]
			}
			return x.run(cmd)
		},
	}
	cmd.Flags().StringVarP(&x.out, "out", "o", "-", "the `FILE` to write, or - for standard output")
	cmd.Flags().StringSliceVar(&x.lanes, "lane", nil, "only this `LANE`; may be repeated")
	cmd.Flags().StringVar(&x.format, "format", "sealed", "sealed or jsonl")
	cmd.Flags().StringVar(&x.keyFile, "key", "", "for jsonl: a `FILE` with the reading key, or the gateway's key file")
	cmd.Flags().StringVar(&x.after, "after", "", "for jsonl: only events after this `POINT`: an id, LANE:POSITION or a time")
	return cmd
}

func (x *auditExport) run(cmd *cobra.Command) error {
	write := exportFrom(cmd.Context(), x.path, x.lanes)
	switch sealed := x.format == "sealed"; {
	case !sealed && x.format != "jsonl":
		return usageErrorf("--format is sealed or jsonl, not %q", x.format)
	case sealed && x.keyFile+x.after != "":
		return usageErrorf("--key and --after go with --format jsonl; a sealed export needs no key and always starts at the first event")
	case sealed && x.out == "-" && isTerminal(cmd.OutOrStdout()):
		return usageErrorf("a sealed export is binary; name a file with --out, or redirect the output")
	case !sealed && x.keyFile == "":
		return usageErrorf("--format jsonl needs --key FILE; `inturn audit key` gives the reading key")
	case !sealed:
		export := write
		write = func(w io.Writer) error { return x.writeLines(cmd, w, export) }
	}
	if err := x.deliver(cmd, write); err != nil || x.verdict == nil {
		return err
	}
	return failIfDamaged(x.verdict)
}

func (x *auditExport) deliver(cmd *cobra.Command, write func(io.Writer) error) error {
	if x.out == "-" {
		return write(cmd.OutOrStdout())
	}
	if err := backups.Save(x.out, func(file *os.File) error { return write(file) }); err != nil {
		return err
	}
	return report(cmd, savedFile{x.out}, "Wrote %s.", x.out)
}

// savedFile is the JSON of a verb that wrote a file.
type savedFile struct {
	File string `json:"file"`
}

func (x *auditExport) writeLines(cmd *cobra.Command, w io.Writer, export func(io.Writer) error) error {
	ctx := cmd.Context()
	options, err := auditor.Trust{KeyFile: x.keyFile}.Load()
	if err != nil {
		return exitWith(exitUsage, err)
	}
	var log *auditor.Log
	if log, x.verdict, err = openAndVerify(cmd, func() (*auditor.Log, error) { return auditor.Spool(ctx, export) }, options); err != nil {
		return err
	}
	defer log.Close()
	var after events.ID
	if after, err = log.Locate(ctx, x.after); err != nil {
		return usageErrorf("--after: %w", err)
	}
	return log.WriteLines(ctx, w, options.Key, after)
}

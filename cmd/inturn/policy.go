package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/policydiff"
	"github.com/inturn-gateway/inturn/projections/auditor"
	"github.com/inturn-gateway/inturn/projections/text"
)

// exitDiffers is the status of a comparison that found differences.
const exitDiffers = 1

func newPolicyCommand() *cobra.Command {
	return newParentCommand("policy", "Try a configuration on the calls in a log", newPolicyDiffCommand())
}

func newPolicyDiffCommand() *cobra.Command {
	var (
		path    *string
		keyFile string
		within  durationFlag
		options policydiff.Options
	)
	cmd := &cobra.Command{
		Use:   "diff PATH",
		Short: "List the past calls that a configuration would treat differently",
		Long: `Route the calls in a data folder or an export under the configuration that --config names, each as
its agent made it at its time, and list those that it would allow, refuse, ask for or move. It needs no
gateway, sends nothing and changes nothing. Calls that were refused are not in the log.

Exit status: 0 no difference, 1 differences, 2 could not compare.`,
		Example: `  inturn policy diff --config next.yaml ./data
  inturn policy diff --config next.yaml --key reading.key --last 30d march.export`,
		Args: cobra.ExactArgs(1),
		RunE: withAuditStatus(func(cmd *cobra.Command, args []string) error {
			if within > 0 {
				options.Since = time.Now().Add(-time.Duration(within))
			}
			report, err := comparePolicy(cmd, *path, keyFile, args[0], options)
			if err == nil {
				err = printPolicyDiff(cmd, report)
			}
			if err == nil && report.Changed > 0 {
				return exitWith(exitDiffers, nil)
			}
			return err
		}),
	}
	path = addConfigFlag(cmd)
	cmd.Flags().StringVar(&keyFile, "key", "", "a `FILE` with the reading key (default: the configuration's key_file)")
	cmd.Flags().Var(&within, "last", "compare only the calls of this last length of time, such as 30d")
	cmd.Flags().IntVar(&options.Examples, "examples", 3, "how many calls to show for each change")
	return cmd
}

func comparePolicy(cmd *cobra.Command, configPath, keyFile, logPath string, options policydiff.Options) (*policydiff.Report, error) {
	cfg, err := config.Inspect(configPath)
	if err != nil {
		return nil, err
	}
	trust, err := auditor.Trust{KeyFile: cmp.Or(keyFile, cfg.KeyFile)}.Load()
	if err != nil {
		return nil, fmt.Errorf("%w; the calls are sealed, so name the key with --key", err)
	}
	log, err := auditor.Open(cmd.Context(), logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return policydiff.Compare(cmd.Context(), log.Records, trust.Key, cfg, options)
}

func printPolicyDiff(cmd *cobra.Command, report *policydiff.Report) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, report)
	}
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&out, text.Visible(fmt.Sprintf(format, args...))) }
	for _, change := range report.Changes {
		line("%s: %s (was %s; now %s)", change.Kind, text.Count(change.Calls, "call"), change.Was, change.Now)
		for _, call := range change.Examples {
			line("  %s  %s  %s  %s", call.Ref, call.Time.Format(time.RFC3339), call.Caller, text.Shorten(call.Call, 100))
			line("    %s", call.Why)
		}
		line("")
	}
	line("%d of %s would be treated differently.", report.Changed, text.Count(report.Calls, "call"))
	if report.Erased > 0 {
		line("%s could not be compared, because the request is erased.", text.Count(report.Erased, "more call"))
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), out.String())
	return err
}

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/harness/drill"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newDrillCommand() *cobra.Command {
	var options drill.Options
	var configPath string
	cmd := &cobra.Command{
		Use:   "drill --out DIR",
		Short: "Test on fake targets that each write action keeps ticket order",
		Long: `For each action that can write, plays nine races between two agent processes on throwaway
gateways, and checks that tickets, cards, dispatch events, the target's arrival log and the journal
agree. Calls go to fake targets that record them: no real target, secret, notice or data folder is used.

Exits 0 if every case passed, and 1 if one did not.`,
		Example: `  inturn drill --out drill
  inturn drill --out drill --config inturn.yaml --rounds 10`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Rounds < 1 || options.Rounds > drill.MaxRounds {
				return usageErrorf("--rounds must be from 1 to %d", drill.MaxRounds)
			}
			if options.Out == "" {
				return usageErrorf("--out is empty; name a folder for the records and reports")
			}
			if cmd.Flags().Changed("config") {
				options.Config, err = config.Inspect(configPath)
			} else {
				options.Config, err = drill.Samples()
			}
			if err != nil {
				return exitWith(exitUsage, err)
			}
			return runDrill(cmd, options)
		},
	}
	cmd.Flags().StringVar(&options.Out, "out", "", "the `DIR` for the records and reports")
	cmd.Flags().StringVar(&configPath, "config", "", "drill the actions in this `FILE` (default: one HTTP and one SSH sample)")
	cmd.Flags().IntVar(&options.Rounds, "rounds", 1, "play each case `N` times")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func runDrill(cmd *cobra.Command, options drill.Options) (err error) {
	if options.Binary, err = os.Executable(); err != nil {
		return err
	}
	if isTerminal(cmd.ErrOrStderr()) {
		printStatus(cmd, "Playing the races against stand-ins…")
	}
	ctx, stop := rig.UntilHangUp(cmd.Context())
	defer stop()
	result, err := drill.Run(ctx, options)
	switch {
	case ctx.Err() != nil:
		return exitWith(exitInterrupted, errors.New("the drill was interrupted before it had a result"))
	case errors.Is(err, drill.ErrNoWrites):
		return exitWith(exitUsage, err)
	case err != nil:
		return err
	case wantsJSON(cmd):
		err = printJSON(cmd, result)
	default:
		err = printDrill(cmd.OutOrStdout(), result, options.Out)
	}
	if err == nil && len(result.Failed()) > 0 {
		return exitWith(exitFailed, nil)
	}
	return err
}

func printDrill(w io.Writer, result *drill.Report, out string) error {
	var rows [][]string
	var notes []string
	tickets := func(numbers []uint64) string { return strings.Trim(fmt.Sprint(numbers), "[]") }
	for _, row := range result.Rows() {
		verdict := "pass"
		if row.Failures > 0 {
			verdict = "FAIL"
			notes = append(notes, filepath.Join(out, row.Folder)+":\n  "+strings.Join(row.Disagreements, "\n  "))
		}
		if result.Rounds > 1 {
			verdict += fmt.Sprintf(" (%d of %d rounds passed)", result.Rounds-row.Failures, result.Rounds)
		}
		rows = append(rows, []string{row.Action, row.Channel, row.Name, tickets(row.Dispatched), tickets(row.Arrived), verdict})
	}
	if err := text.Table(w, []string{"ACTION", "CHANNEL", "CASE", "DISPATCHED", "ARRIVED", "RESULT"}, rows); err != nil {
		return err
	}
	for _, skipped := range result.Skipped {
		notes = append(notes, fmt.Sprintf("%s was not drilled: %s.", skipped.Action, skipped.Why))
	}
	notes = append(notes, fmt.Sprintf("%d of %d cases passed in %.1f s. See %s and %s.", len(result.Cases)-len(result.Failed()),
		len(result.Cases), result.Seconds, filepath.Join(out, drill.HTMLFile), filepath.Join(out, drill.JUnitFile)))
	_, err := fmt.Fprintf(w, "\n%s\n", text.Lines(strings.Join(notes, "\n")))
	return err
}

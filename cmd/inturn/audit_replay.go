package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/auditor"
	"github.com/inturn-gateway/inturn/projections/index"
	"github.com/inturn-gateway/inturn/projections/text"
)

var replayViewNames = []string{"cards", "lanes", "sessions", "activity"}

func newAuditReplayCommand() *cobra.Command {
	var (
		trust auditor.Trust
		at    string
		shown []string
	)
	cmd := &cobra.Command{
		Use:   "replay PATH",
		Short: "Show cards, lanes, Sessions and Activity as they stood at any event",
		Long: `Verify a data folder or an export, and rebuild the gateway's views from it: in full with --key,
and otherwise from the clear headers. It sends nothing and changes nothing in PATH.

Exit status: 0 sound, 1 damaged (the views then stop at each fault), 2 could not replay.`,
		Example: `  inturn audit replay march.export --key reading.key --at release-prod:7
  inturn audit replay ./data --view activity --json`,
		Args: cobra.ExactArgs(1),
		RunE: withAuditStatus(func(cmd *cobra.Command, args []string) error {
			for _, name := range shown {
				if !slices.Contains(replayViewNames, name) {
					return usageErrorf("--view is cards, lanes, sessions or activity, not %q", name)
				}
			}
			return replayLog(cmd, args[0], trust, at, shown)
		}),
	}
	cmd.Flags().StringVar(&at, "at", "", "stop after this `POINT`: an event's id, LANE:POSITION or an RFC 3339 time (default: the end)")
	cmd.Flags().StringSliceVar(&shown, "view", replayViewNames, "the `VIEWS` to print")
	addTrustFlags(cmd, &trust)
	return cmd
}

func replayLog(cmd *cobra.Command, path string, trust auditor.Trust, at string, shown []string) error {
	ctx := cmd.Context()
	options, err := trust.Load()
	if err != nil {
		return err
	}
	log, verdict, err := openAndVerify(cmd, logAt(ctx, path), options)
	if err != nil {
		return err
	}
	defer log.Close()
	until, err := log.Locate(ctx, at)
	if err != nil {
		return fmt.Errorf("--at: %w", err)
	}
	progress, stop := showProgress(cmd.ErrOrStderr(), "replaying")
	views, err := log.Replay(ctx, options.Key, index.CatchUpOptions{Until: until, Progress: progress})
	if stop(); err != nil {
		return err
	}
	defer views.Close()

	p := replayPrinter{ctx: ctx, out: bufio.NewWriter(cmd.OutOrStdout()), json: wantsJSON(cmd), shown: shown}
	if err := p.print(views); err != nil {
		return err
	}
	return failIfDamaged(verdict)
}

// replayPrinter prints the views as sections, or as the members of one JSON object.
type replayPrinter struct {
	ctx   context.Context
	out   *bufio.Writer // it keeps a write's error for Flush
	json  bool
	shown []string
	err   error
}

func (p *replayPrinter) print(views *auditor.Views) error {
	now := views.At().Timestamp().UTC()
	if p.json {
		fmt.Fprintf(p.out, `{"at":"%s"`, views.At())
	} else {
		fmt.Fprintf(p.out, "As of event %s, %s\n", views.At(), now.Format(time.RFC3339))
	}
	printReplayed(p, "cards", "cards", views.Cards, func(card api.Ticket) string { return auditor.DescribeCard(card, now) })
	printReplayed(p, "lanes", "lanes", views.Lanes, auditor.DescribeLane)
	printReplayed(p, "sessions", "sessions", views.Sessions, auditor.DescribeSession)
	printReplayed(p, "activity", "events", views.Activity, text.Event)
	if p.err != nil {
		return p.err
	}
	if p.json {
		fmt.Fprintln(p.out, "}")
	}
	return p.out.Flush()
}

func printReplayed[Item any](p *replayPrinter, view, member string, fetch func(context.Context, api.Page) ([]Item, string, error), describe func(Item) string) {
	if p.err != nil || !slices.Contains(p.shown, view) {
		return
	}
	if p.json {
		fmt.Fprintf(p.out, `,%q:[`, member)
		defer fmt.Fprint(p.out, "]")
	} else {
		fmt.Fprintf(p.out, "\n== %s ==\n", view)
	}
	separator := ""
	for item, err := range pager[Item](func(page api.Page) ([]Item, string, error) { return fetch(p.ctx, page) }).all() {
		switch {
		case err != nil:
		case p.json:
			err = writeJSONItem(p.out, separator, item)
		default:
			_, err = fmt.Fprintln(p.out, describe(item))
		}
		if p.err, separator = err, ","; err != nil {
			return
		}
	}
}

func writeJSONItem(w io.Writer, separator string, item any) error {
	value, err := encodeJSON(item)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s", separator, value)
	}
	return err
}

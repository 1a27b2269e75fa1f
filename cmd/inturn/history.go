package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newHistoryCommand() *cobra.Command {
	var view historyView
	var since, until string
	cmd := &cobra.Command{
		Use:   "history [TEXT]",
		Short: "Search all tickets, newest first",
		Long: `List the tickets that hold TEXT in their ref, request, reason or answer, in any letter case.
A long search says on standard error how far back it has looked. Ctrl-C ends it.`,
		Example: `  inturn history cus_9Q2 --writes
  inturn history --lane release-prod --state failed --since 7d
  inturn history --caller agent-a --since 2027-01-02 --last 0 --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) (err error) {
			view.cmd, view.gateway, view.query.Text = cmd, gateway, strings.Join(args, "")
			if view.query.Since, err = parseMoment("since", since); err != nil {
				return err
			}
			if view.query.Until, err = parseMoment("until", until); err != nil {
				return err
			}
			err = printTable(cmd, "tickets", view.page, []string{"REF", "STATE", "ACCEPTED", "AGENT", "TARGET", "CALL"}, historyRow)
			if view.cutShort {
				printStatus(cmd, "These are the newest %d. There may be more; --last 0 lists all.", view.last)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&view.query.Lane, "lane", "", "only this `LANE`")
	flags.StringVar(&view.query.Caller, "caller", "", "only the tickets of this `AGENT`")
	flags.StringVar((*string)(&view.query.State), "state", "", "only tickets in this `STATE`, or open for all that are not final")
	flags.StringVar(&since, "since", "", "only tickets accepted from this `TIME` on: 7d, 90m, 2027-01-02 or 2027-01-02T15:04:05Z")
	flags.StringVar(&until, "until", "", "only tickets accepted before this `TIME`")
	flags.BoolVar(&view.query.Writes, "writes", false, "leave out reads")
	flags.Uint32Var(&view.last, "last", 100, "only the newest `N`, or 0 for all")
	return cmd
}

func historyRow(t api.Ticket) []string {
	call := text.Shorten(describe.Line(t.Request), 60)
	return []string{t.Ref, text.State(t), t.AcceptedAt.Local().Format(time.DateTime), t.Caller, t.Request.Target, call}
}

// historyView follows a search from page to page.
type historyView struct {
	cmd      *cobra.Command
	gateway  *client.Client
	query    api.HistoryQuery
	last     uint32
	found    int
	cutShort bool
	reported time.Time
}

func (v *historyView) page(page api.Page) ([]api.Ticket, string, error) {
	if v.query.Page = page; v.last > 0 {
		v.query.Limit = int(v.last) - v.found
	}
	if v.reported.IsZero() {
		v.reported = time.Now()
	}
	result, err := v.gateway.History(v.cmd.Context(), v.query)
	if v.found += len(result.Tickets); v.last > 0 && v.found >= int(v.last) {
		v.cutShort, result.Next = result.Next != "", ""
	}
	if result.Next != "" && time.Since(v.reported) > time.Second {
		printStatus(v.cmd, "Searched back to %s; found %d so far.", result.SearchedTo.Local().Format(time.DateTime), v.found)
		v.reported = time.Now()
	}
	return result.Tickets, result.Next, err
}

// parseMoment reads a time, or how long ago it was. A time without a zone is local.
func parseMoment(flag, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if ago, err := events.ParseDuration(value); err == nil && ago >= 0 {
		return time.Now().Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.ToUpper(value), time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usageErrorf("--%s %.100q is not a time; write how long ago, as in 7d or 90m, or a date, as in 2027-01-02 or 2027-01-02T15:04:05Z", flag, value)
}

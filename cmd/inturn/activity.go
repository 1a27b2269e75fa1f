package main

import (
	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newActivityCommand() *cobra.Command {
	var view activityView
	var following bool
	cmd := &cobra.Command{
		Use:   "activity",
		Short: "Print the log's events, oldest first",
		Long: `Print every event on one line of logfmt. A filter keeps each event's position in its lane.
An event can take up to a second to appear. With --follow, --json prints one event on each line.`,
		Example: `  inturn activity --lane release-prod
  inturn activity --caller agent-a --last 20 --follow`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			view.cmd, view.gateway = cmd, gateway
			if _, err := ulid.ParseStrict(view.filter.Cursor); err != nil && view.filter.Cursor != "" {
				return usageErrorf("--after %.200q is not an event's id; copy the id= of a line of `inturn activity`", view.filter.Cursor)
			}
			switch {
			case following:
				return follow(cmd, func(reached func()) error {
					err := view.printNew()
					if err == nil {
						reached()
					}
					return err
				})
			case wantsJSON(cmd):
				return printJSONList(cmd, "events", view.page)
			}
			return view.printNew()
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&view.filter.Lane, "lane", "", "only this `LANE`")
	flags.StringVar(&view.filter.Caller, "caller", "", "only the events of this `AGENT`'s tickets")
	flags.StringVar(&view.filter.Session, "session", "", "only the events of the tickets of the session with this `ID`")
	flags.StringVar(&view.filter.Cursor, "after", "", "start after the event with this `ID`")
	flags.IntVar(&view.last, "last", 0, "start with the last `N` events")
	flags.BoolVarP(&following, "follow", "f", false, "keep printing events until interrupted")
	cmd.MarkFlagsMutuallyExclusive("after", "last")
	return cmd
}

// activityView reads events from where it last stopped.
type activityView struct {
	cmd     *cobra.Command
	gateway *client.Client
	filter  api.ActivityQuery // its cursor is the last event printed
	last    int
}

func (v *activityView) page(page api.Page) ([]api.Event, string, error) {
	if v.last < 0 || v.last > api.MaxPageSize {
		return nil, "", usageErrorf("--last must be from 1 to %d; leave it out for every event", api.MaxPageSize)
	}
	query := v.filter
	if page.Cursor != "" {
		query.Cursor = page.Cursor
	}
	if v.last > 0 && query.Cursor == "" {
		query.Latest, query.Limit = true, v.last
	}
	found, err := v.gateway.Activity(v.cmd.Context(), query)
	if query.Latest {
		found.Next = "" // it leads back in time
	}
	return found.Events, found.Next, err
}

func (v *activityView) printNew() error {
	for event, err := range pager[api.Event](v.page).all() {
		if err != nil {
			return err
		}
		if err := report(v.cmd, event, "%s", text.Event(event)); err != nil {
			return err
		}
		v.filter.Cursor = event.ID
	}
	return nil
}

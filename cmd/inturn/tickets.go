package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newTicketsCommand() *cobra.Command {
	var state string
	var last uint16
	cmd := &cobra.Command{
		Use:   "tickets",
		Short: "List your own tickets, newest first",
		Example: `  inturn tickets --state open
  inturn tickets --last 5 --json`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			left := int(last)
			list := func(page api.Page) ([]api.Ticket, string, error) {
				page.Limit = left
				found, err := gateway.Tickets(cmd.Context(), api.State(state), page)
				if last > 0 {
					if left -= len(found.Tickets); left <= 0 {
						found.Next = ""
					}
				}
				return found.Tickets, found.Next, err
			}
			return printTable(cmd, "tickets", list, []string{"REF", "STATE", "AGE", "TARGET", "CALL"}, func(t api.Ticket) []string {
				return []string{t.Ref, text.State(t), text.Span(time.Since(t.AcceptedAt)), t.Request.Target, text.Shorten(describe.Line(t.Request), 60)}
			})
		}),
	}
	cmd.Flags().StringVar(&state, "state", "", "only tickets in this `STATE`, or open for all that are not final")
	cmd.Flags().Uint16Var(&last, "last", 0, "only the newest `N`")
	return cmd
}

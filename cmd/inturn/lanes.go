package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newLanesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "lanes",
		Short:   "List lanes, each with its oldest open ticket and what holds it up",
		Example: "  inturn lanes",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			status, err := gateway.Status(cmd.Context())
			if err != nil {
				return err
			}
			if status.Paused {
				printStatus(cmd, "The gateway is paused and sends nothing until `inturn resume`.")
			}
			if status.Damage != "" {
				printStatus(cmd, "The control lane is damaged, so nothing is sent: %s", status.Damage)
			}
			list := func(page api.Page) ([]api.Lane, string, error) {
				found, err := gateway.Lanes(cmd.Context(), page)
				return found.Lanes, found.Next, err
			}
			return printTable(cmd, "lanes", list, []string{"LANE", "LAST", "OPEN", "HEAD", "STOPPED"}, laneRow)
		}),
	}
}

func laneRow(lane api.Lane) []string {
	head := ""
	if lane.Head != 0 {
		head = fmt.Sprintf("%d %s for %s", lane.Head, lane.HeadState, text.Span(time.Since(lane.HeadSince)))
	}
	var stops []string
	if lane.Held {
		stops = append(stops, fmt.Sprintf("held until `inturn resolve %s:%d`", lane.Lane, lane.Head))
	}
	if lane.Paused {
		stops = append(stops, "paused")
	}
	if lane.Damage != "" {
		stops = append(stops, "damaged: "+lane.Damage)
	}
	return []string{lane.Lane, fmt.Sprint(lane.LastTicket), fmt.Sprint(lane.Open), head, strings.Join(stops, "; ")}
}

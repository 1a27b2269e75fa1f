package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newCardsCommand() *cobra.Command {
	view := cardsView{open: map[string]api.Ticket{}}
	var following bool
	cmd := &cobra.Command{
		Use:   "cards",
		Short: "Show the open tickets, in ticket order within each lane",
		Long: `Show the card of every open ticket. Long texts are cut, and the card says by how much.
With --follow, go on to print each new card and a line for each change.
--json then prints one ticket on each line.`,
		Example: `  inturn cards
  inturn cards --lane release-prod --full
  inturn cards --follow`,
		Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, _ []string) error {
			view.cmd, view.gateway = cmd, gateway
			switch {
			case following:
				return follow(cmd, view.watch)
			case wantsJSON(cmd):
				return printJSONList(cmd, "cards", view.page)
			}
			err := view.refresh()
			if err == nil && len(view.open) == 0 {
				printStatus(cmd, "No open tickets.")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&view.lane, "lane", "", "only this `LANE`")
	cmd.Flags().StringVar(&view.caller, "caller", "", "only this `AGENT`'s tickets")
	cmd.Flags().BoolVar(&view.full, "full", false, "cut nothing")
	cmd.Flags().BoolVarP(&following, "follow", "f", false, "keep printing changes until interrupted")
	return cmd
}

// cardsView prints each card once, and again when it changes.
type cardsView struct {
	cmd          *cobra.Command
	gateway      *client.Client
	lane, caller string
	full         bool
	open         map[string]api.Ticket // as last printed
}

func (v *cardsView) unwanted(card api.Ticket) bool {
	return v.lane != "" && card.Lane != v.lane || v.caller != "" && card.Caller != v.caller
}

func (v *cardsView) page(page api.Page) ([]api.Ticket, string, error) {
	found, err := v.gateway.Cards(v.cmd.Context(), v.lane, page)
	return slices.DeleteFunc(found.Cards, v.unwanted), found.Next, err
}

// refresh prints the open cards, and what became of those that closed while the feed was down.
func (v *cardsView) refresh() error {
	closed := maps.Clone(v.open)
	for card, err := range pager[api.Ticket](v.page).all() {
		if err != nil {
			return err
		}
		delete(closed, card.Ref)
		if err := v.print(card); err != nil {
			return err
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(closed)) {
		card, err := v.gateway.Ticket(v.cmd.Context(), ref, 0)
		if err != nil {
			return err
		}
		if err := v.print(card); err != nil {
			return err
		}
	}
	return nil
}

// watch subscribes before it lists, so that no change falls between the two.
func (v *cardsView) watch(reached func()) error {
	ctx, cancel := context.WithCancel(v.cmd.Context())
	defer cancel()
	changes, err := v.gateway.Watch(ctx)
	if err != nil {
		return err
	}
	reached()
	if err := v.refresh(); err != nil {
		return err
	}
	for change, err := range changes {
		if err != nil {
			return err
		}
		for _, card := range slices.DeleteFunc(change.Cards, v.unwanted) {
			if err := v.print(card); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *cardsView) print(card api.Ticket) error {
	before, known := v.open[card.Ref]
	if known && (card.ChangedAt.Before(before.ChangedAt) || text.Summary(card) == text.Summary(before)) {
		return nil
	}
	if v.open[card.Ref] = card; !card.State.Open() {
		delete(v.open, card.Ref)
	}
	switch {
	case wantsJSON(v.cmd):
		return printJSON(v.cmd, card)
	case card.State == lanes.Unknown || card.State.Open() && !known:
		defer fmt.Fprintln(v.cmd.OutOrStdout())
		return printCard(v.cmd.OutOrStdout(), card, !v.full)
	}
	return printLine(v.cmd, text.Summary(card))
}

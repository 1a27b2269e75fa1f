package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

const previewPoll = 100 * time.Millisecond

func newApproveCommand() *cobra.Command {
	var decision api.Decision
	var yes bool
	cmd := &cobra.Command{
		Use:   "approve REF",
		Short: "Approve a ticket; it is sent in its turn",
		Long: `Approve a pending ticket. It is sent once every earlier ticket of its lane is final.

In a terminal this shows the whole card, asks, and sends the card's digest with the approval.
With --yes or --digest, or without a terminal, it asks nothing. A card that has a preview is
approved only with its digest, which inturn show prints.

With --for it also approves that agent's waiting and later calls in the lane, as far as you could
approve them alone. inturn grants lists and revokes such approvals.`,
		Example: `  inturn approve release-prod:42
  inturn approve release-prod:42 --digest "$DIGEST" --reason "checked the diff"
  inturn approve release-prod:42 --for 10m`,
		Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) (err error) {
			if !yes && decision.Digest == "" && canAsk(cmd) {
				if decision.Digest, err = askApproval(cmd, gateway, args[0], decision.For); err != nil {
					return err
				}
			}
			ticket, err := gateway.Approve(cmd.Context(), args[0], decision)
			if err != nil {
				return err
			}
			if decision.For > 0 {
				printGrants(cmd, gateway, ticket.Ref)
			}
			if ticket.State == lanes.Pending {
				return report(cmd, ticket, "%s endorsed: %d of %d approvals", ticket.Ref, len(ticket.EndorsedBy), ticket.Quorum)
			}
			return report(cmd, ticket, "%s", text.Headline(ticket))
		}),
	}
	cmd.Flags().Var((*nonEmptyFlag)(&decision.Digest), "digest", "approve only if the card has this digest")
	cmd.Flags().StringVar(&decision.Reason, "reason", "", "a note for the log and the agent")
	cmd.Flags().Var((*durationFlag)(&decision.For), "for", "also approve the agent's other calls in the lane for so long, at most 1h")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not show the card or ask")
	return cmd
}

// askApproval returns the digest of the card that the reviewer saw and said yes to.
func askApproval(cmd *cobra.Command, gateway *client.Client, ref string, further events.Duration) (string, error) {
	card, err := gateway.Ticket(cmd.Context(), ref, 0)
	for err == nil && card.Previewing { // the gateway bounds how long that takes
		time.Sleep(previewPoll)
		card, err = gateway.Ticket(cmd.Context(), ref, 0)
	}
	if err != nil {
		return "", err
	}
	if card.State != lanes.Pending {
		return card.Digest, nil // the gateway refuses it, also if the ticket is reopened meanwhile, and says why
	}
	if err := printCard(cmd.ErrOrStderr(), card, false); err != nil {
		return "", err
	}
	question := fmt.Sprintf("Approve %s? %s", card.Ref, consequence(card))
	if further > 0 && card.ForCovers != "" {
		question += fmt.Sprintf(" For %s this also approves %s.", further.Brief(), card.ForCovers)
	}
	agreed, err := confirm(cmd, "\n"+text.Visible(question))
	if err == nil && !agreed {
		err = errors.New("not approved; the ticket is unchanged")
	}
	return card.Digest, err
}

// printGrants says what else an approval covers. The approval stands even if that cannot be learned.
func printGrants(cmd *cobra.Command, gateway *client.Client, ref string) {
	list, err := gateway.Grants(cmd.Context())
	made := slices.DeleteFunc(list.Grants, func(g api.Grant) bool { return g.Ref != ref })
	for _, g := range made {
		printStatus(cmd, "For %s this also approves %s.", text.Span(time.Until(g.Until).Round(time.Second)), g.Covers)
	}
	if len(made) == 0 && err == nil {
		printStatus(cmd, "It covers no further calls, because the agent's session has ended.")
	}
}

// consequence says what approving a card will do.
func consequence(card api.Ticket) string {
	switch missing := card.Quorum - len(card.EndorsedBy) - 1; {
	case missing > 0:
		return "It will still need " + text.Count(missing, "more approval") + "."
	case card.Behind != 0:
		return fmt.Sprintf("It will not be sent yet: it waits for %d.", card.Behind)
	case card.Paused:
		return "It will not be sent until sending is resumed."
	case len(card.After) > 0:
		return "It will be sent once the tickets that it comes after have succeeded."
	case card.Preview != nil && card.Preview.Compared:
		return "It will be sent at once, if the resource is still as shown."
	}
	return "It will be sent at once."
}

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func newRejectCommand() *cobra.Command {
	return stopVerb{"rejected", (*client.Client).Reject, (*client.Client).RejectRange}.attach(&cobra.Command{
		Use:   "reject REF|LANE:FROM-TO",
		Short: "Reject a pending ticket, or a range of them",
		Long: `Reject pending tickets. They are never sent, and their agents read the reason.
To stop a ticket that is approved but not yet sent, cancel it.`,
		Example: `  inturn reject release-prod:42 --reason "use staging"
  inturn reject release-prod:1-4`,
	})
}

func newCancelCommand() *cobra.Command {
	return stopVerb{"cancelled", (*client.Client).Cancel, (*client.Client).CancelRange}.attach(&cobra.Command{
		Use:   "cancel REF|LANE:FROM-TO",
		Short: "Cancel a ticket that has not been sent, or a range of them",
		Long: `Cancel pending or approved tickets for good. A ticket that is dispatched, unknown or final cannot be
cancelled, and the command exits 6. An agent may cancel one of its own tickets. A reviewer may cancel
any ticket, or a range of them.`,
		Example: `  inturn cancel release-prod:42 --reason "superseded"
  inturn cancel release-prod:1-4`,
	})
}

// stopVerb holds what differs between reject and cancel.
type stopVerb struct {
	done      string
	stopOne   func(*client.Client, context.Context, string, api.Decision) (api.Ticket, error)
	stopRange func(*client.Client, context.Context, string, api.Range) (api.RangeResult, error)
}

func (v stopVerb) attach(cmd *cobra.Command) *cobra.Command {
	var decision api.Decision
	cmd.Flags().StringVar(&decision.Reason, "reason", "", "why; it is recorded, and the agent reads it")
	cmd.Flags().Var((*nonEmptyFlag)(&decision.Digest), "digest", "act only if the card has this digest")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
		if _, numbers, _ := strings.Cut(args[0], ":"); strings.Contains(numbers, "-") {
			return v.runRange(cmd, gateway, args[0], decision)
		}
		ticket, err := v.stopOne(gateway, cmd.Context(), args[0], decision)
		if err != nil {
			return err
		}
		return report(cmd, ticket, "%s %s", ticket.Ref, ticket.State)
	})
	return cmd
}

func (v stopVerb) runRange(cmd *cobra.Command, gateway *client.Client, span string, decision api.Decision) error {
	if decision.Digest != "" {
		return usageErrorf("--digest belongs to one card; leave it out for a range")
	}
	dash := strings.LastIndexByte(span, '-')
	first, firstErr := api.ParseRef(span[:dash])
	last, lastErr := api.ParseRef(first.Lane + ":" + span[dash+1:])
	if errors.Join(firstErr, lastErr) != nil {
		return usageErrorf("%.200q is not a range; write LANE:FROM-TO with numbers from 1 up, as in release-prod:1-4", span)
	}
	if first.Ticket > last.Ticket {
		return usageErrorf("%.200q runs backwards; write the lower number first", span)
	}
	result, err := v.stopRange(gateway, cmd.Context(), first.Lane, api.Range{From: first.Ticket, To: last.Ticket, Reason: decision.Reason})
	if err != nil {
		return err
	}
	if err := v.printRange(cmd, result); err != nil {
		return err
	}
	switch {
	case len(result.Skipped) > 0:
		return exitWith(exitRefused, nil)
	case len(result.Stopped) == 0:
		return exitWith(exitRefused, fmt.Errorf("%s holds no open ticket; nothing was %s", span, v.done))
	}
	return nil
}

func (v stopVerb) printRange(cmd *cobra.Command, result api.RangeResult) error {
	for _, skipped := range result.Skipped {
		printStatus(cmd, "%s was not %s: %s", skipped.Ref, v.done, skipped.Why)
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, result)
	}
	for _, ref := range result.Stopped {
		if err := printLine(cmd, ref+" "+v.done); err != nil {
			return err
		}
	}
	return nil
}

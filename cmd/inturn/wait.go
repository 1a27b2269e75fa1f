package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
	"github.com/inturn-gateway/inturn/projections/text"
)

func newWaitCommand() *cobra.Command {
	cmd := addWaitFlag(&cobra.Command{
		Use:   "wait REF",
		Short: "Wait for a ticket and print its result",
		Example: `  inturn wait release-prod:42
  inturn wait release-prod:42 --wait 30s --json`,
		Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, gateway *client.Client, args []string) error {
			ticket, err := gateway.Ticket(cmd.Context(), args[0], 0)
			if err != nil {
				return err
			}
			return awaitTicket(cmd, gateway, ticket)
		}),
	})
	cmd.Long = "Wait until a ticket is final or unknown, and print its result.\n\n" + cmd.Long
	return cmd
}

// addWaitFlag gives a verb the flag and the help of awaitTicket.
func addWaitFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(new(durationFlag), "wait", "stop waiting after this long; 0 prints the ticket at once (default: no limit)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if limit, _ := waitLimit(cmd); limit < 0 {
			return usageErrorf("--wait %s is negative; give 0 or more, or leave it out to wait with no limit", limit)
		}
		return nil
	}
	cmd.Long = `A line on stderr says what the ticket waits for. A pipe or a file gets the target's exact bytes.
The command keeps waiting across a restart of the gateway. Stopping it does not cancel the ticket.

` + exitCodesHelp
	return cmd
}

func waitLimit(cmd *cobra.Command) (limit time.Duration, limited bool) {
	flag := cmd.Flags().Lookup("wait") // declared by addWaitFlag
	return time.Duration(*flag.Value.(*durationFlag)), flag.Changed
}

// awaitTicket waits as long as --wait allows, prints the ticket or its result, and exits by its state.
func awaitTicket(cmd *cobra.Command, gateway *client.Client, ticket api.Ticket) error {
	limit, limited := waitLimit(cmd)
	if limited && limit == 0 {
		if err := report(cmd, ticket, "%s", text.Headline(ticket)); err != nil {
			return err
		}
		return conclude(cmd, ticket, false)
	}

	ctx := cmd.Context()
	if limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	watcher := waitWatcher{cmd: cmd}
	ticket, err := watcher.wait(ctx, gateway, ticket)
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", ticket.Ref, err)
	}
	if err := printResult(cmd, ticket); err != nil {
		return err
	}
	return conclude(cmd, ticket, watcher.said != "")
}

// waitWatcher says what a ticket waits for, each time that changes.
type waitWatcher struct {
	cmd  *cobra.Command
	said string
}

// wait returns the ticket once it is settled, or as it stands when ctx ends.
func (w *waitWatcher) wait(ctx context.Context, gateway *client.Client, ticket api.Ticket) (api.Ticket, error) {
	if ticket.State.Settled() {
		return ticket, nil
	}
	if ticket.State == lanes.Pending || ticket.Paused { // the rest is usually over before anyone could read of it
		w.progress(ticket)
	}
	latest, err := gateway.Wait(ctx, ticket.Ref, client.WaitOptions{
		Progress: w.progress,
		Retrying: func(error) { w.say(ticket.Ref + ": the gateway is away or busy; still waiting") },
	})
	if latest.Ref != "" {
		ticket = latest
	}
	if err == nil || ctx.Err() == nil {
		return ticket, err
	}
	lastLook, cancel := context.WithTimeout(w.cmd.Context(), time.Second)
	defer cancel()
	if latest, err := gateway.Ticket(lastLook, ticket.Ref, 0); err == nil {
		ticket = latest
	}
	return ticket, nil
}

func (w *waitWatcher) progress(ticket api.Ticket) { w.say(text.Summary(ticket)) }

func (w *waitWatcher) say(line string) {
	if line != w.said {
		w.said = line
		printStatus(w.cmd, "%s", line)
	}
}

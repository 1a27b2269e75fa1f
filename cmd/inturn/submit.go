package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// submit takes a ticket and waits in a second request, so that the ref is known even if the wait fails.
func submit(cmd *cobra.Command, request *api.Request) error {
	gateway, err := newAgentClient()
	if err != nil {
		return err
	}
	if err := refuseUnsentInput(cmd, gateway, request); err != nil {
		return err
	}
	request.Traceparent, request.Tracestate = os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE")
	ticket, err := gateway.Submit(cmd.Context(), request, client.SubmitOptions{})
	if lost, ok := errors.AsType[*client.ConnectionError](err); ok && lost.MayHaveArrived {
		return fmt.Errorf("%w\nThe call may have a ticket: look in `inturn tickets` before you repeat it, unless it has a --key", err)
	} else if err != nil {
		return err
	}
	if ticket.Joined {
		printStatus(cmd, "%s has this key already, so no new ticket was taken", ticket.Ref)
	}
	return awaitTicket(cmd, gateway, ticket)
}

// refuseUnsentInput keeps a remote command from running without input that was meant for it. Stdin
// is read only on request, since an idle pipe cannot be told from a slow one.
func refuseUnsentInput(cmd *cobra.Command, gateway *client.Client, request *api.Request) error {
	if request.Command == "" && request.Action == "" || cmd.Flags().Changed("stdin-file") || !hasUnreadInput(cmd) {
		return nil
	}
	if request.Action != "" {
		catalog, err := gateway.Catalog(cmd.Context())
		if !slices.ContainsFunc(catalog.Actions, func(a api.Action) bool { return a.Name == request.Action && takesStdin(a) }) {
			return err
		}
	}
	return usageErrorf("stdin holds data that the command would not get; add -i to send it, or </dev/null to send none")
}

func takesStdin(action api.Action) bool {
	channel := all.Named(action.Channel)
	return channel != nil && channel.Info().ActionFields["stdin"] != nil
}
